// How a message goes over a transport in packets, and goes on once its link's credit is spent.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <numeric>
#include <vector>

#include "transport/message.hpp"

namespace ucg {
namespace {

using Bytes = std::vector<std::byte>;

struct End {
  explicit End(ProcessId id) : network(id, {}) {
    network.start_transport();
    address = network.packed_address();
  }

  Network network;
  Bytes address;
};

class Packets : public testing::Test {
 protected:
  Packets() {
    to_receiver.open();
    to_sender.open();
  }

  void start(std::size_t length, const SendOptions& options) {
    sent = received = Bytes(length);
    std::ranges::generate(sent, [at = 0]() mutable { return static_cast<std::byte>(++at % 251); });
    lengths.clear();
    outgoing.start(to_receiver, header, Region::of(sent), options);
    incoming.start(to_sender, header, length, false);
  }

  // Polls both ends for as long as the step returns false.
  template <typename Step>
  void poll_until(Step step) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!step()) {
      ASSERT_LT(std::chrono::steady_clock::now(), limit);
      sender.network.poll_transport();
      receiver.network.poll_transport();
    }
  }

  bool receive() {
    return incoming.advance(received.data(), bounce,
                            [this](std::size_t at, std::span<const std::byte> data) {
                              std::ranges::copy(data, &received[at]);
                              lengths.push_back(data.size());
                            });
  }

  std::size_t in_packets() const { return std::reduce(lengths.begin(), lengths.end()); }

  // For long enough that all has arrived which can.
  template <typename Step>
  void poll_a_while(Step step) {
    poll_until([&, turns = 0]() mutable { return step() || ++turns == 20'000; });
  }

  void finish() {
    bool has_sent = false;
    poll_until([&] {
      has_sent = has_sent || outgoing.advance();
      return receive() && has_sent;
    });
    EXPECT_TRUE(received == sent);
  }

  static constexpr Header header{.tag = 1};
  End sender{1}, receiver{2};
  Link to_receiver{sender.network, receiver.address, Distance::same_machine};
  Link to_sender{receiver.network, sender.address, Distance::same_machine};
  std::size_t packet = to_receiver.limits().packet;
  Bytes sent, received;
  std::vector<std::size_t> lengths;  // of the packets received
  Storage bounce;
  Outgoing outgoing;
  Incoming incoming;
};

TEST_F(Packets, OfAShortMessageAreAboutEqual) {
  const std::size_t length = std::bit_ceil(packet + 1);
  start(length, {});
  finish();
  EXPECT_EQ(lengths, (std::vector{length / 2, length / 2}));
}

TEST_F(Packets, OfALongMessageAreFull) {
  start((3 * packet) + 1, {.is_exchanged = true});
  finish();
  EXPECT_EQ(lengths, (std::vector<std::size_t>{packet, packet, packet, 1}));
}

TEST_F(Packets, AreAsFewAsCanBeAndHoldWholeGrains) {
  for (const std::size_t grain : {1, 8, 12, 255, 256}) {
    const std::size_t most = packet - (packet % grain);
    for (const std::size_t length : {most, most + grain, (2 * most) - grain, 2 * most}) {
      SCOPED_TRACE(testing::Message() << length << " bytes in grains of " << grain);
      start(length, {.grain = grain});
      finish();
      EXPECT_EQ(lengths.size(), length == most ? 1 : 2);
      EXPECT_LE(std::ranges::max(lengths), packet);
      EXPECT_EQ(lengths.front() % grain, 0);
    }
  }
}

class LongExchange : public Packets {
 protected:
  LongExchange() { start(8 << 20, {.is_exchanged = true}); }
};

TEST_F(LongExchange, WaitsForTheCreditThatItsOwnPacketsHold) {
  poll_a_while([this] { return outgoing.advance(); });
  EXPECT_LE(outgoing.sent(), CreditPool::widest_window);
  finish();
  EXPECT_EQ(in_packets(), sent.size());
}

TEST_F(LongExchange, IsFetchedIfOtherMessagesTakeTheCredit) {
  poll_a_while([this] { return outgoing.advance(); });
  poll_a_while([this] { return receive(); });
  const std::size_t at_first = in_packets();
  ASSERT_GT(at_first, 0);
  while (to_receiver.has_credit_for(packet)) {
    std::optional<Transfer> unwanted =
        to_receiver.send_packet({.tag = 2}, std::span(sent).first(packet));
    poll_until([&] { return !unwanted || unwanted->finished(); });
  }
  finish();
  EXPECT_LT(in_packets(), at_first + packet);  // a short last one may find credit
}

}  // namespace
}  // namespace ucg

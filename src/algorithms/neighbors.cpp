#include "algorithms/neighbors.hpp"

#include <algorithm>
#include <map>

#include "algorithms/recipe.hpp"

namespace ucg {
namespace {

// Layer k holds the k-th edge with each peer.
std::vector<std::vector<Edge>> layers_of(const std::vector<Edge>& edges) {
  std::vector<std::vector<Edge>> layers;
  std::map<Rank, std::size_t> earlier;
  for (const Edge& edge : edges) {
    const std::size_t layer = earlier[edge.peer]++;
    layers.resize(std::max(layers.size(), layer + 1));
    layers[layer].push_back(edge);
  }
  return layers;
}

Range input_block(const Edge& edge) { return {Buffer::input, edge.block, 1}; }
Range output_block(const Edge& edge) { return {Buffer::output, edge.block, 1}; }

void exchange(Builder& builder, const std::vector<Edge>& outgoing,
              const std::vector<Edge>& incoming) {
  const auto own = std::ranges::find(outgoing, builder.rank(), &Edge::peer);
  for (const Edge& edge : outgoing)
    if (edge.peer != builder.rank()) builder.send(edge.peer, input_block(edge));
  for (const Edge& edge : incoming)
    if (edge.peer == builder.rank()) builder.copy(output_block(edge), input_block(*own));
  for (const Edge& edge : incoming)
    if (edge.peer != builder.rank()) builder.receive(edge.peer, output_block(edge));
  builder.end_round();
}

void alltoall(Builder& builder) {
  auto outgoing = layers_of(builder.parameters().neighbors->outgoing);
  auto incoming = layers_of(builder.parameters().neighbors->incoming);
  const std::size_t layers = std::max(outgoing.size(), incoming.size());
  outgoing.resize(layers);
  incoming.resize(layers);
  for (std::size_t layer = 0; layer < layers; ++layer)
    exchange(builder, outgoing[layer], incoming[layer]);
}

// All edges from one peer bring the same block, so it travels once.
void allgather(Builder& builder) {
  auto outgoing = layers_of(builder.parameters().neighbors->outgoing);
  auto incoming = layers_of(builder.parameters().neighbors->incoming);
  outgoing.resize(1);
  incoming.resize(std::max<std::size_t>(incoming.size(), 1));
  for (Edge& edge : outgoing.front()) edge.block = 0;
  exchange(builder, outgoing.front(), incoming.front());

  std::map<Rank, Range> first_from;
  for (const std::vector<Edge>& layer : incoming)
    for (const Edge& edge : layer)
      builder.copy(output_block(edge),
                   first_from.try_emplace(edge.peer, output_block(edge)).first->second);
}

const Recipe allgather_recipe{allgather};
const Recipe alltoall_recipe{alltoall};

}  // namespace

const Algorithm neighbor_allgather{Collective::alltoallv, "linear", 0, &allgather_recipe};
const Algorithm neighbor_alltoall{Collective::alltoallv, "linear", 0, &alltoall_recipe};

}  // namespace ucg

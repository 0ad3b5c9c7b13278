// CLI11, with the tools' help format and errors. It is slow to compile: include it sparingly.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/command_line.hpp"

namespace ucg::tools {

class Parser : public CLI::App {
 public:
  Parser(const std::string& name, const std::string& summary, const std::string& examples)
      : App(summary, name) {
    footer(examples);
    option_defaults()->take_last();
    formatter(std::make_shared<BriefHelp>());
    set_version_flag("--version", name + " " UCG_VERSION);
  }

  // Throws UsageError. Returns false after printing the help or the version, which `quiet` omits.
  bool read(const std::vector<std::string>& arguments, bool quiet = false) {
    try {
      parse(std::vector(arguments.rbegin(), arguments.rend()));
      return true;
    } catch (const CLI::Success& request) {
      if (!quiet) exit(request);
      return false;
    } catch (const CLI::ParseError& error) {
      throw UsageError(error.what());
    }
  }

 private:
  // Leaves out each option's range, and the options that it needs or excludes.
  struct BriefHelp : CLI::Formatter {
    std::string make_option_opts(const CLI::Option* option) const override {
      if (option->get_items_expected_max() == 0) return {};
      const std::string type = option->get_type_name();
      return " " + type.substr(0, type.find(':'));
    }

    std::string make_option_desc(const CLI::Option* option) const override {
      const std::string preset = option->get_default_str();
      return option->get_description() + (preset.empty() ? "" : " (default: " + preset + ")");
    }
  };
};

// In Gbit/s.
inline CLI::Option* add_link_rate(CLI::App& app, std::uint32_t& megabytes_a_second) {
  return app
      .add_option_function<double>(
          "--link", [&](double gigabits) { megabytes_a_second = std::lround(125 * gigabits); },
          "The Gbit/s that a node's adapter reports")
      ->check(CLI::Range(0.01, 1e5))
      ->type_name("RATE");
}

}  // namespace ucg::tools

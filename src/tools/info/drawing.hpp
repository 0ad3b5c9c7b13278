// `ucg_info --draw`: all ranks' messages in one call, as a chart in Graphviz's language.
#pragma once

#include <filesystem>

#include "select/select.hpp"

namespace ucg::info {

// The file's extension gives its format. Throws UsageError, or std::runtime_error.
void draw(const std::filesystem::path& file, const Layout& layout, const Choice& choice, Rank root);

}  // namespace ucg::info

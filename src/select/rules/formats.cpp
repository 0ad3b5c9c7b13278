#include "select/rules/formats.hpp"

#include <filesystem>
#include <set>

namespace ucg {
namespace {

void read_json(const JsonNode& document, RuleSet& set) {
  const auto is_mpich = [](const JsonNode& member) {
    return member.key.find('=') != std::string::npos;
  };
  if (document.find("collectives") != nullptr)
    read_open_mpi_json(document, set);
  else if (document.find("rules") != nullptr || document.find("version") != nullptr)
    read_own_rules(document, set);
  else if (std::ranges::any_of(document.members(), is_mpich))
    read_mpich_json(document, set);
  else
    document.fail(
        "this JSON holds no rules: it has neither UCG's 'rules', Open MPI's 'collectives' nor "
        "MPICH's 'collective=...'");
}

void read_profiles(const std::filesystem::path& folder, RuleSet& set) {
  std::set<std::filesystem::path> profiles;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = in_lower_case(entry.path().filename().string());
    // Editors and file managers leave hidden files and backups beside the real ones.
    const bool is_aside = name.starts_with('.') || name.ends_with('~');
    if (std::error_code unknown; name.find("prf") != std::string::npos && !is_aside &&
                                 !entry.is_directory(unknown) && !entry.is_other(unknown))
      profiles.insert(entry.path());
  }
  const std::string shown = printable(folder.native());
  if (error) throw RulesError(shown + ": cannot read it: " + error.message());
  if (profiles.empty()) throw RulesError(shown + ": the folder holds no .prf file");
  for (const auto& profile : profiles) read_pgmpi_profile(Source::read(profile), set);
}

}  // namespace

void read_rules(const std::string& path, RuleSet& set) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
    read_profiles(path, set);
  else
    read_rules(Source::read(path), set);
}

void read_rules(const Source& source, RuleSet& set) {
  const std::string bare = strict_json(source.text());
  const std::string_view start =
      std::string_view(bare).substr(std::min(bare.find_first_not_of(" \t\n"), bare.size()));
  if (start.empty()) source.fail(1, "the file is empty");
  if (start.starts_with('{') || start.starts_with('['))
    read_json(JsonTree(source).root(), set);
  else if (start.starts_with("mpi_"))
    read_pgmpi_profile(source, set);
  else if (start.starts_with("size_"))
    read_pgmpi_config(source, set);
  else
    read_open_mpi_classic(source, set);
}

}  // namespace ucg

// A report as text, whether a job prints it or ucg_info does.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace ucg {

using Json = nlohmann::ordered_json;

inline constexpr int report_version = 1;

// Empty if it is null or missing, as in a report of an earlier release.
std::string text_in(const Json& object, const char* key);
double number_in(const Json& object, const char* key);
const Json& list_in(const Json& object, const char* key);

// Such as 8-1024.
std::string sizes_in(const Json& entry);
// Such as "double sum, packed".
std::string data_in(const Json& entry);
// What made a row's choice, with its rule, fallbacks or reason.
std::string choice_in(const Json& row);
// A few sentences on the whole job.
std::vector<std::string> describe_job(const Json& report);

// Throws Json::exception if a field is of the wrong kind.
std::string table_of(const Json& report);

}  // namespace ucg

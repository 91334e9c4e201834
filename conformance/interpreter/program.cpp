#include "program.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include <nlohmann/json.hpp>

namespace trace {
namespace {

constexpr int deepest_nesting = 500;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

Node to_node(const nlohmann::json& object, int depth);

Node::Field to_field(const std::string& key, const nlohmann::json& value, int depth) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_unsigned() && value.get<Long>() >= 0) return value.get<Long>();
  if (!value.is_array()) {
    throw InvalidProgram('"' + key + "\" must be a flag, a text, a list or a whole number from 0");
  }
  Node::Block block;
  for (const auto& element : value) block.push_back(to_node(element, depth + 1));
  return block;
}

Node to_node(const nlohmann::json& object, int depth) {
  if (!object.is_object()) throw InvalidProgram("a program or an op must be a JSON object");
  if (depth > deepest_nesting) {
    throw InvalidProgram("blocks nest more than " + std::to_string(deepest_nesting) + " deep");
  }
  std::map<std::string, Node::Field, std::less<>> fields;
  for (const auto& [key, value] : object.items()) fields.emplace(key, to_field(key, value, depth));
  return Node(std::move(fields));
}

Node parse_program(const std::string& line) {
  try {
    return to_node(nlohmann::json::parse(line), 0);
  } catch (const nlohmann::json::exception& error) {
    throw InvalidProgram(error.what());
  }
}

}  // namespace

template <class T>
const T& Node::get(std::string_view key, std::string_view type_name) const {
  const auto field = fields_.find(key);
  const T* value = field == fields_.end() ? nullptr : std::get_if<T>(&field->second);
  if (value) return *value;
  throw InvalidProgram("the field \"" + std::string(key) + "\" must be " + std::string(type_name));
}

const std::string& Node::text(std::string_view key) const {
  return get<std::string>(key, "a text");
}

std::string Node::text(std::string_view key, std::string_view absent) const {
  return has(key) ? text(key) : std::string(absent);
}

Long Node::number(std::string_view key) const { return get<Long>(key, "a number"); }

Long Node::number(std::string_view key, Long absent) const {
  return has(key) ? number(key) : absent;
}

bool Node::flag(std::string_view key) const { return has(key) && get<bool>(key, "true or false"); }

const Node::Block& Node::block(std::string_view key) const {
  static const Block empty;
  return has(key) ? get<Block>(key, "a list") : empty;
}

void Node::unknown(std::string_view key) const {
  throw InvalidProgram("unknown " + std::string(key) + " \"" + text(key) + '"');
}

bool read_programs(const std::string& path,
                   const std::function<void(Node, const std::string&)>& take) {
  std::ifstream file(path);
  std::size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    const std::string place = path + ':' + std::to_string(++number);
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      take(parse_program(line), place);
    } catch (const InvalidProgram& invalid) {
      std::cerr << place << ": " << invalid.what() << '\n';
      return false;
    }
  }
  if (!file.eof()) std::cerr << "cannot read " << path << ": " << std::strerror(errno) << '\n';
  return file.eof();
}

}  // namespace trace

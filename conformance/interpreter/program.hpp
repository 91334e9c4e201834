#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace trace {

using Long = std::int64_t;

/// A program breaks the format.
class InvalidProgram : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An object of a program: the program itself, an op, a clause or a stage.
/// The getters throw InvalidProgram for a field of the wrong type, or one that is needed and
/// absent.
class Node {
 public:
  using Block = std::vector<Node>;
  using Field = std::variant<bool, Long, std::string, Block>;

  explicit Node(std::map<std::string, Field, std::less<>> fields) : fields_(std::move(fields)) {}

  [[nodiscard]] const std::string& op() const { return text("op"); }
  [[nodiscard]] bool has(std::string_view key) const { return fields_.contains(key); }

  [[nodiscard]] const std::string& text(std::string_view key) const;
  [[nodiscard]] std::string text(std::string_view key, std::string_view absent) const;
  [[nodiscard]] Long number(std::string_view key) const;
  [[nodiscard]] Long number(std::string_view key, Long absent) const;
  [[nodiscard]] bool flag(std::string_view key) const;
  [[nodiscard]] const Block& block(std::string_view key) const;

  /// Refuses the value of the field `key`.
  [[noreturn]] void unknown(std::string_view key) const;

 private:
  template <class T>
  const T& get(std::string_view key, std::string_view type_name) const;

  std::map<std::string, Field, std::less<>> fields_;
};

/// Calls `take(program, place)` for each program in a file. If the file cannot be read, or a
/// program is invalid, it says so on standard error and returns false.
[[nodiscard]] bool read_programs(const std::string& path,
                                 const std::function<void(Node, const std::string&)>& take);

}  // namespace trace

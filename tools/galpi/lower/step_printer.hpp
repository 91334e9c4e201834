#pragma once

#include <optional>
#include <string>

#include "lower/machine.hpp"

namespace galpi::tool {

struct PrintOptions {
  bool line_directives = false;  ///< Map the output back to the source with `#line`.
  bool watched = false;          ///< Report each step to support/watch.hpp.
};

/// Writes the steps and the code of a machine as C++, a line at a time. Throws Refusal.
class StepPrinter {
 public:
  StepPrinter(const Machine& machine, PrintOptions options)
      : machine_(&machine), names_(&machine.names), options_(options) {}

  /// What follows stands for this line of the source.
  void locate(unsigned line) { line_ = line; }
  /// What follows stands for no line, so that no breakpoint of the user's stops in it.
  void locate_nowhere() { line_.reset(); }

  void write_line(const std::string& text);
  void write(const Steps& steps);
  /// The `switch` that sends a resumption to its label among the steps, or towards it.
  void write_dispatch(const Steps& steps);
  void close_block(const std::string& text = "}");

  [[nodiscard]] std::string render(const Code& code) const;
  /// An object's slot, or a parameter's member.
  [[nodiscard]] std::string storage(ObjectId id) const;
  std::string take_text() { return std::move(text_); }

 private:
  void write(const step::Space& space);
  void write(const step::Copy& copy);
  void write(const step::Evaluate& evaluate);
  void write(const step::Construct& construct);
  void write(const step::Release& release);
  void write(const step::Suspend& suspend);
  void write(const step::Jump& jump);
  void write(const step::BreakUnless& test);
  void write(const step::Finish& finish);
  void write(const step::Landing& landing);
  void write(const step::Case& choice);
  void write(const step::Block& block);
  void write(const step::Branch& branch);
  void write(const step::Loop& loop);
  void write(const step::Switch& choice);
  void write(const step::Attempt& attempt);

  void write_block(const std::string& head, const step::Block& block,
                   const std::string& tail = "}");
  void write_branch(const std::string& before, const step::Branch& branch);
  void write_label(const std::string& label, const std::string& comment = "");
  void write_drops(llvm::ArrayRef<ObjectId> objects);
  [[nodiscard]] std::string report(unsigned label) const;
  [[nodiscard]] Code expand(const Code& code) const;
  [[nodiscard]] Code expand(const Closure& closure) const;
  [[nodiscard]] std::string render_nested(const Steps& steps) const;

  const Machine* machine_;
  const OwnNames* names_;
  PrintOptions options_;
  std::string text_;
  std::optional<unsigned> line_;
  bool is_in_source_ = false;  ///< Whether the last `#line` named the user's file.
  /// Where the last label ends, while no statement has followed it.
  std::optional<std::size_t> bare_label_;
};

}  // namespace galpi::tool

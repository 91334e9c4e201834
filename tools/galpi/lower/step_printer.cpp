#include "lower/step_printer.hpp"

#include <array>
#include <map>

#include "lower/directives.hpp"

namespace galpi::tool {
namespace {

// What follows, past space, comments and directives.
llvm::StringRef next_code(llvm::StringRef text) {
  for (;;) {
    text = text.ltrim();
    if (text.starts_with("//") || text.starts_with("#")) {
      text = text.split('\n').second;
    } else if (text.starts_with("/*")) {
      text = text.split("*/").second;
    } else {
      return text;
    }
  }
}

// The value in a slot, written to suit the text that follows it, which it may change.
std::string value_before(const std::string& slot, std::string& following) {
  const llvm::StringRef next = next_code(following);
  if (next.starts_with(".") && !next.starts_with(".*") && !next.starts_with("...")) {
    following.replace(following.size() - next.size(), 1, "->");
    return slot;
  }
  const bool is_postfix = llvm::any_of(std::array{"[", "(", "->", "++", "--", "."},
                                       [&](const char* start) { return next.starts_with(start); });
  return is_postfix ? "(*" + slot + ")" : "*" + slot;
}

}  // namespace

std::string StepPrinter::storage(ObjectId id) const {
  const Object& object = machine_->objects[id];
  return (object.has_slot() && !object.is_in_frame ? names_->scratch : names_->frame) + "." +
         object.member;
}

Code StepPrinter::expand(const Closure& closure) const {
  const auto& objects = machine_->objects;
  if (!closure.factory.empty()) return closure.factory + closure.arguments(objects);
  if (llvm::all_of(closure.inputs, [&](ObjectId id) { return objects[id].keeps_source_name(); })) {
    return closure.code;
  }
  return closure.wrapped(objects, "&") + closure.arguments(objects);
}

std::string StepPrinter::render_nested(const Steps& steps) const {
  StepPrinter inner(*machine_, options_);
  inner.write(steps);
  const llvm::StringRef text = inner.text_;
  return (options_.line_directives ? text : text.ltrim('\n')).str();
}

// Leaves only text, and the values that are reached through their slots.
Code StepPrinter::expand(const Code& code) const {
  const auto value = [&](piece::Value each) {
    const Object& object = machine_->objects[each.object];
    return object.has_own_name() ? Code(object.name) : Code::of(each);
  };
  const auto line = [&](piece::Line each) {
    return Code(options_.line_directives ? "#line " + std::to_string(each.number) + "\n" : "");
  };
  Code result;
  for (const Code::Piece& part : code.pieces()) {
    result += std::visit(
        Overloaded{
            [](const std::string& text) { return Code(text); },
            [&](piece::Storage each) { return Code(storage(each.object)); },
            [&](const piece::Choice& each) { return expand(*each.running); },
            [&](piece::Lambda each) { return expand(expand(machine_->closures[each.closure])); },
            [&](const piece::Nested& each) { return Code(render_nested(*each.steps)); }, value,
            line, [](const auto&) { return Code(); }},
        part);
  }
  return result;
}

std::string StepPrinter::render(const Code& code) const {
  const Code expanded = expand(code);
  std::string text;
  for (const Code::Piece& part : llvm::reverse(expanded.pieces())) {
    const auto* value = std::get_if<piece::Value>(&part);
    std::string before =
        value != nullptr ? value_before(storage(value->object), text) : std::get<std::string>(part);
    // `a/` and `*b` must not make a comment.
    if (before.ends_with('/') && text.starts_with('*')) before += ' ';
    text.insert(0, before);
  }
  return text;
}

void StepPrinter::write_line(const std::string& text) {
  if (!llvm::StringRef(text_).rtrim(" \t").ends_with("\n")) text_ += '\n';
  if (options_.line_directives && line_) {
    text_ += is_in_source_
                 ? "#line " + std::to_string(*line_) + "\n"
                 : line_directive(*line_, machine_->tokens->file_name(machine_->body_tokens.first));
  } else if (options_.line_directives) {
    text_ += line_directive(1, "<galpi lower>");
  }
  is_in_source_ = line_.has_value();
  bare_label_.reset();
  text_ += text;
}

void StepPrinter::write_label(const std::string& label, const std::string& comment) {
  write_line(label);
  bare_label_ = text_.size();
  if (!comment.empty()) text_ += "  // " + comment + "\n";
}

void StepPrinter::close_block(const std::string& text) {
  if (bare_label_) text_.insert(*bare_label_, ";");
  write_line(text);
}

void StepPrinter::write_block(const std::string& head, const step::Block& block,
                              const std::string& tail) {
  write_line(head + "{");
  write(block.steps);
  locate(block.last_line);
  close_block(tail);
}

void StepPrinter::write(const Steps& steps) {
  for (const Step& each : steps) {
    locate(each.line);
    std::visit([this](const auto& action) { this->write(action); }, each.action);
  }
}

void StepPrinter::write_dispatch(const Steps& steps) {
  std::map<unsigned, std::string> destinations;
  // A `try` block is met before the labels in it, and they are reached through it.
  for_each_step(steps, [&](const Step& each) {
    if (const auto* suspend = std::get_if<step::Suspend>(&each.action)) {
      destinations.try_emplace(suspend->label, machine_->labels[suspend->label].name);
    } else if (const auto* attempt = std::get_if<step::Attempt>(&each.action)) {
      for_each_step(attempt->body.steps, [&](const Step& inner) {
        if (const auto* inside = std::get_if<step::Suspend>(&inner.action)) {
          destinations.try_emplace(inside->label, attempt->entry);
        }
      });
    }
  });
  if (destinations.empty()) return;
  locate_nowhere();
  write_line("switch (" + names_->run + ".label) {");
  for (const auto& [number, label] : destinations) {
    write_line("case " + std::to_string(number) + ": goto " + label + ";");
  }
  write_line("default: break;");
  write_line("}");
}

void StepPrinter::write(const step::Space& space) { text_ += space.text; }

void StepPrinter::write(const step::Copy& copy) {
  if (!copy.statement.code.empty()) write_line(render(copy.statement.code));
}

void StepPrinter::write(const step::Evaluate& evaluate) {
  write_line(render(evaluate.expression.code) + ";");
}

void StepPrinter::write(const step::Construct& construct) {
  if (!construct.construction.code.empty()) write_line(render(construct.construction.code) + ";");
}

void StepPrinter::write_drops(llvm::ArrayRef<ObjectId> objects) {
  for (const ObjectId id : objects) {
    const auto number = machine_->objects[id].number;
    if (!number) continue;
    write_line(names_->frame + ".drop(" + std::to_string(*number) + ", " + render(Code::value(id)) +
               ");");
  }
}

void StepPrinter::write(const step::Release& release) {
  if (release.is_reachable) write_drops(release.objects);
}

std::string StepPrinter::report(unsigned label) const {
  std::string call =
      "galpi_lowered::watch::suspending(&" + names_->frame + ", " + std::to_string(label);
  for (const ObjectId id : machine_->labels[label].readable) {
    const Object& object = machine_->objects[id];
    call += ", galpi_lowered::watch::Local{\"" + object.name + "\", " +
            (object.has_slot() ? "*" : "") + storage(id) + "}";
  }
  return call + ");";
}

void StepPrinter::write(const step::Suspend& suspend) {
  const Label& label = machine_->labels[suspend.label];
  const std::string& frame = names_->frame;
  const std::string& run = names_->run;
  write_line("if (!" + render(suspend.awaiter + ".await_ready()") + ") {");
  if (suspend.label > 0) write_line(frame + ".label = " + std::to_string(suspend.label) + ";");
  if (&label == &machine_->labels.back()) write_line(frame + ".finish();");
  if (options_.watched) write_line(report(suspend.label));
  const std::string next =
      options_.watched ? "galpi_lowered::watch::hands_over(" + run + ".next)" : run + ".next";
  write_line("if ((" + render(suspend.awaiter + ".await_suspend(") + frame + ".handle()), " + run +
             ").suspends()) return " + next + ";");
  // The call goes on to run a coroutine that declines its first suspension.
  if (options_.watched && suspend.label == 0) {
    write_line("galpi_lowered::watch::hands_over(" + frame + ".handle());");
  }
  write_line("}");
  if (!label.name.empty()) write_label(label.name + ":", "line " + std::to_string(label.line));
}

void StepPrinter::write(const step::Jump& jump) {
  write_line(jump.label.empty() ? "break;" : "goto " + jump.label + ";");
}

void StepPrinter::write(const step::BreakUnless& test) {
  write_line("if (!" + render(as_postfix(test.condition.code)) + ") break;");
}

void StepPrinter::write(const step::Finish& finish) {
  if (finish.jump) write(*finish.jump);
}

void StepPrinter::write(const step::Landing& landing) {
  if (!landing.label.empty()) write_label(landing.label + ":");
  write_drops(machine_->left_behind.lookup(landing.target));
}

void StepPrinter::write(const step::Case& choice) { write_label(render(choice.label.code)); }

void StepPrinter::write(const step::Block& block) { write_block("", block); }

void StepPrinter::write(const step::Branch& branch) { write_branch("", branch); }

void StepPrinter::write_branch(const std::string& before, const step::Branch& branch) {
  const std::string test = (branch.is_negated ? "!" : "") + render(branch.condition.code);
  const std::string head = before + "if (" + test + ") {";
  before.empty() ? write_line(head) : close_block(head);
  write(branch.then.steps);
  locate(branch.then.last_line);
  if (!branch.otherwise) return close_block();
  if (const Step* chained = branch.chained()) {
    locate(chained->line);
    return write_branch("} else ", std::get<step::Branch>(chained->action));
  }
  close_block("} else {");
  write(branch.otherwise->steps);
  locate(branch.otherwise->last_line);
  close_block();
}

void StepPrinter::write(const step::Loop& loop) {
  const std::string test = render(loop.condition.code);
  switch (loop.form) {
    case step::Loop::Form::while_loop:
      return write_block("while (" + test + ") ", loop.body);
    case step::Loop::Form::do_loop:
      return write_block("do ", loop.body, "} while (" + test + ");");
    case step::Loop::Form::for_loop:
      return write_block("for (; " + test + "; " + render(loop.step.code) + ") ", loop.body);
  }
}

void StepPrinter::write(const step::Switch& choice) {
  write_block("switch (" + render(choice.condition.code) + ") ", choice.body);
}

void StepPrinter::write(const step::Attempt& attempt) {
  write_line(names_->run + ".label = 0;");
  locate_nowhere();
  write_line(attempt.entry + ": try {");
  if (!attempt.guard.empty()) {
    write_line("const galpi_lowered::Unwind<" + names_->frame_type + "> " + attempt.guard + "{" +
               names_->frame + ", " + names_->run + ", " + std::to_string(attempt.first_object) +
               "};");
  }
  write_dispatch(attempt.body.steps);
  write(attempt.body.steps);
  locate_nowhere();
  close_block();
  locate(machine_->tokens->line(attempt.handlers.source->first));
  write_line(render(attempt.handlers.code));
}

}  // namespace galpi::tool

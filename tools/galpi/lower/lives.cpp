#include "lower/lives.hpp"

#include <algorithm>

namespace galpi::tool {

Lives::Lives(const Machine& machine)
    : machine_(&machine), lives_(machine.objects.size()), labels_(machine.labels.size()) {
  for (const auto& [life, object] : llvm::zip(lives_, machine.objects)) {
    if (object.kind == Object::Kind::parameter) life.begin = ++now_;
  }
  scan(machine.start);
  scan(machine.body);
  scan(machine.end);
  for (const auto& [life, object] : llvm::zip(lives_, machine.objects)) {
    if (object.kind == Object::Kind::parameter) life.end = ++now_;
  }
}

void Lives::begin(ObjectId id) {
  if (lives_[id].begin == 0) lives_[id].begin = ++now_;
}

void Lives::use(ObjectId id) {
  begin(id);
  lives_[id].uses.push_back(++now_);
}

void Lives::scan(const Steps& steps) {
  for (const Step& each : steps) scan(each);
}

void Lives::scan(const Step& current) {
  if (const auto* construct = std::get_if<step::Construct>(&current.action)) {
    begin(construct->object);
  }
  const Time before = ++now_;
  for_each_part(current, {.code = [&](const Code& code) { scan(code); },
                          .steps = [&](const Steps& steps) { scan(steps); }});
  const Time after = ++now_;
  std::visit(
      Overloaded{[&](const step::Construct& each) { lives_[each.object].completed = after; },
                 [&](const step::Release& each) {
                   for (const ObjectId id : each.objects) lives_[id].end = after;
                 },
                 [&](const step::Suspend& each) { labels_[each.label] = after; },
                 [&](const step::Jump& each) { jumps_[each.target].push_back(after); },
                 [&](const step::BreakUnless& each) { jumps_[each.target].push_back(after); },
                 [&](const step::Finish& each) {
                   if (each.jump) jumps_[each.jump->target].push_back(after);
                 },
                 [&](const step::Landing& each) {
                   landings_[each.target] = after;
                   if (each.is_written) user_labels_.push_back(after);
                 },
                 [&](const step::Loop&) { loops_.push_back({before, after}); }, [](const auto&) {}},
      current.action);
}

void Lives::scan(const Code& code) {
  const auto in_lambda = [&](piece::Lambda lambda) {
    const Closure& closure = machine_->closures[lambda.closure];
    for (const ObjectId id : closure.inputs) use(id);
    scan(closure.code);
  };
  for (const Code::Piece& part : code.pieces()) {
    std::visit(Overloaded{[&](piece::Value each) { use(each.object); },
                          [&](piece::Storage each) { use(each.object); },
                          [&](piece::Mention each) { use(each.object); },
                          [&](piece::LastUse each) { lives_[each.object].end = ++now_; },
                          [&](const piece::Choice& each) { scan(*each.running); },
                          [&](const piece::Nested& each) { scan(*each.steps); }, in_lambda,
                          [](const auto&) {}},
               part);
  }
}

bool Lives::is_alive_at(ObjectId id, unsigned label) const {
  return lives_[id].contains(labels_[label]);
}

bool Lives::is_complete_at(ObjectId id, unsigned label) const {
  return is_alive_at(id, label) && lives_[id].completed < labels_[label];
}

bool Lives::is_used_after(ObjectId id, unsigned label) const {
  const Life& life = lives_[id];
  // Control comes back to an earlier use by a loop or a goto.
  Time earliest = labels_[label];
  for (const Interval& loop : loops_) {
    if (life.contains(loop.begin) && loop.contains(labels_[label])) {
      earliest = std::min(earliest, loop.begin);
    }
  }
  if (llvm::any_of(user_labels_, [&](Time time) { return life.contains(time); })) {
    earliest = life.begin;
  }
  return !life.uses.empty() && life.uses.back() > earliest;
}

bool Lives::is_needed_after(ObjectId id, unsigned label) const {
  const Object& object = machine_->objects[id];
  return is_alive_at(id, label) &&
         (object.address_taken || object.number || is_used_after(id, label));
}

bool Lives::are_apart(ObjectId one, ObjectId other) const {
  return lives_[one].end < lives_[other].begin || lives_[other].end < lives_[one].begin;
}

llvm::DenseMap<TargetId, std::vector<ObjectId>> Lives::left_behind() const {
  llvm::DenseMap<TargetId, std::vector<ObjectId>> all;
  const auto number_of = [&](ObjectId id) { return machine_->objects[id].number; };
  for (const auto& [target, jumps] : jumps_) {
    std::vector<ObjectId>& ids = all[target];
    for (ObjectId id = 0; id < lives_.size(); ++id) {
      const Life& life = lives_[id];
      if (number_of(id) && !life.contains(landings_.lookup(target)) &&
          llvm::any_of(jumps, [&](Time time) { return life.contains(time); })) {
        ids.push_back(id);
      }
    }
    std::ranges::sort(ids, std::greater(), number_of);
  }
  return all;
}

}  // namespace galpi::tool

#include "explain/recording.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include <cstring>
#include <map>

#include "driver/files.hpp"
#include "explain/recorder/events.hpp"

namespace galpi::tool {
namespace {

namespace watch = galpi_lowered::watch;

// The program may have written anything into the file.
llvm::StringRef text_of(const watch::Event& event) {
  return {event.text, std::min<std::size_t>(event.size, watch::Event::capacity)};
}

// The coroutines that a frame may belong to. There are several if a template's instances have
// frames of one size.
class CoroutinesByPlace {
 public:
  explicit CoroutinesByPlace(llvm::ArrayRef<Explanation> coroutines) {
    for (const auto& [index, coroutine] : llvm::enumerate(coroutines)) {
      for (const llvm::StringRef place : coroutine.places)
        indices_[{place.take_back(watch::Event::capacity), coroutine.frame_size}].push_back(index);
    }
  }

  [[nodiscard]] llvm::ArrayRef<std::size_t> find(const watch::Event& creation) const {
    const auto found = indices_.find({text_of(creation), creation.number});
    if (found == indices_.end()) return {};
    return found->second;
  }

 private:
  std::map<std::pair<llvm::StringRef, std::uint64_t>, std::vector<std::size_t>> indices_;
};

// Turns events into steps. It follows the resume functions that are on each thread's stack, which
// is how it knows who resumed whom.
class StepReader {
 public:
  StepReader(llvm::ArrayRef<Explanation> all, llvm::ArrayRef<Explanation> shown, Recording& result)
      : all_(all), all_places_(all), shown_places_(shown), result_(&result) {}

  void read(const watch::Event& event) {
    if (event.kind == watch::Kind::unfinished) return;
    Thread& thread = threads_[event.thread];
    if (event.kind == watch::Kind::returned) return returned(event, thread);
    const auto hand_over = std::exchange(thread.hand_over, std::nullopt);
    if (event.kind == watch::Kind::created) return created(event, thread);
    if (event.kind == watch::Kind::hands_over) return suspended(event, thread);
    const auto found = alive_.find(event.frame);
    if (found == alive_.end()) return;
    const FrameId frame = found->second;
    std::erase(thread.starting(), frame);
    if (event.kind == watch::Kind::resumed) resumed(event, thread, frame, hand_over);
    if (event.kind == watch::Kind::suspending) suspending(event, thread, frame);
    if (event.kind == watch::Kind::destroyed) destroyed(event, thread, frame);
  }

 private:
  using FrameId = Recording::FrameId;
  using Step = Recording::Step;

  struct FrameState {
    const Explanation* coroutine = nullptr;
    std::optional<unsigned> final_label{};
    std::optional<unsigned> waits_at{};
    std::size_t last_suspension = 0;  // A step.
    bool has_run = false;
  };

  // A call of a resume function that has not returned.
  struct Turn {
    FrameId frame = 0;
    std::uint64_t address = 0;
    std::optional<std::size_t> suspension{};  // Its latest such step.
    std::vector<FrameId>
        starting{};  // Those that it called and that are in their first await_suspend.
  };

  struct HandOver {
    std::uint64_t target = 0;
    FrameId by = 0;
  };

  struct Thread {
    std::vector<Turn> stack;
    std::vector<FrameId> starting_outside;
    std::optional<HandOver> hand_over;  // If nothing but a return has happened since.
    std::optional<FrameId> last_run;
    std::optional<std::size_t> last_step;

    [[nodiscard]] std::optional<FrameId> running() const {
      return stack.empty() ? std::nullopt : std::optional(stack.back().frame);
    }
    std::vector<FrameId>& starting() {
      return stack.empty() ? starting_outside : stack.back().starting;
    }
  };

  Step& add(llvm::StringRef kind, FrameId frame, const watch::Event& event, Thread& thread) {
    thread.last_step = result_->steps.size();
    return result_->steps.emplace_back(Step{.kind = kind, .frame = frame, .thread = event.thread});
  }

  void created(const watch::Event& event, Thread& thread) {
    const FrameId frame = result_->frames.size();
    alive_[event.frame] = frame;
    FrameState& state = states_.emplace_back();
    llvm::SetVector<llvm::StringRef> names;
    std::set<std::size_t> label_counts;
    for (const std::size_t index : all_places_.find(event)) {
      if (names.empty()) state.coroutine = &all_[index];
      names.insert(all_[index].title);
      label_counts.insert(all_[index].labels.size());
    }
    if (label_counts.size() == 1) state.final_label = *label_counts.begin() - 1;
    const auto shown = shown_places_.find(event);
    result_->frames.push_back(
        {.name = names.empty() ? as_utf8(text_of(event)) : llvm::join(names, " or "),
         .coroutine = shown.empty() ? std::nullopt : std::optional(shown.front()),
         .creator = thread.running()});
    add("create", frame, event, thread).by = thread.running();
  }

  void resumed(const watch::Event& event, Thread& thread, FrameId frame,
               const std::optional<HandOver>& hand_over) {
    FrameState& state = states_[frame];
    Step& step = add("resume", frame, event, thread);
    step.label = event.number;
    const bool is_handed_over = hand_over && hand_over->target == event.frame;
    const bool goes_on = is_handed_over && hand_over->by == frame && !state.has_run;
    if (goes_on) result_->steps[state.last_suspension].how = "declined";
    if (is_handed_over && !goes_on) {
      step.how = "hand_over";
      step.by = hand_over->by;
    } else if (goes_on || (!state.has_run && !state.waits_at)) {
      step.how = "call";
      step.by = thread.running();
    } else if (thread.running()) {
      step.how = "nested";
      step.by = thread.running();
    } else {
      step.how = "outside";
      step.after = thread.last_run;
    }
    state.has_run = true;
    state.waits_at.reset();
    thread.stack.push_back({.frame = frame, .address = event.frame});
  }

  void suspending(const watch::Event& event, Thread& thread, FrameId frame) {
    FrameState& state = states_[frame];
    const auto label = static_cast<unsigned>(event.number);
    state.waits_at = label;
    state.last_suspension = result_->steps.size();
    if (label == 0) {
      thread.starting().push_back(frame);
    } else if (thread.running() == frame) {
      // A turn that reaches a second label was not suspended at the first.
      const auto earlier = std::exchange(thread.stack.back().suspension, result_->steps.size());
      if (earlier) result_->steps[*earlier].how = "declined";
    }
    Step& step = add("suspend", frame, event, thread);
    step.label = label;
    step.how = label == 0 ? "initial" : label == state.final_label ? "final" : "await";
    llvm::SmallVector<llvm::StringRef> words;
    text_of(event).split(words, '\0');
    for (std::size_t i = 1; i + 1 < words.size(); i += 2)
      step.values.emplace_back(as_utf8(words[i]),
                               as_utf8(shown_value(state, words[i], words[i + 1])));
  }

  // An await_suspend has returned and let its coroutine suspend. The handle may be null.
  static void suspended(const watch::Event& event, Thread& thread) {
    if (!thread.starting().empty()) {
      thread.hand_over = {.target = event.frame, .by = thread.starting().back()};
      thread.starting().pop_back();
    } else if (thread.running() && thread.stack.back().suspension) {
      thread.hand_over = {.target = event.frame, .by = *thread.running()};
    }
  }

  // The recorder knows only an enum's number.
  static llvm::StringRef shown_value(const FrameState& state, llvm::StringRef name,
                                     llvm::StringRef value) {
    if (state.coroutine == nullptr || *state.waits_at >= state.coroutine->labels.size())
      return value;
    const Explanation::Item* only = nullptr;
    for (const auto& item : llvm::concat<const Explanation::Item>(
             state.coroutine->labels[*state.waits_at].saved, state.coroutine->always_saved)) {
      if (item.name == name && std::exchange(only, &item) != nullptr) return value;
    }
    if (only == nullptr) return value;
    const auto found = only->enumerators.find(value.str());
    return found == only->enumerators.end() ? value : found->second;
  }

  void destroyed(const watch::Event& event, Thread& thread, FrameId frame) {
    alive_.erase(event.frame);
    const FrameState& state = states_[frame];
    Step& last = result_->steps[thread.last_step.value_or(0)];
    if (thread.last_step && last.frame == frame && last.how == "finished") {
      last.kind = "destroy";
      return;
    }
    Step& step = add("destroy", frame, event, thread);
    const bool is_waiting =
        state.waits_at && state.final_label && *state.waits_at < *state.final_label;
    step.how = is_waiting ? "suspended" : "freed";
    step.label = state.waits_at;
    if (thread.running() != frame) step.by = thread.running();
  }

  void returned(const watch::Event& event, Thread& thread) {
    // It is the innermost, unless fibers share the thread.
    const auto found = llvm::find_if(llvm::reverse(thread.stack),
                                     [&](const Turn& turn) { return turn.address == event.frame; });
    if (found == thread.stack.rend()) return;
    const Turn turn = std::move(*found);
    thread.stack.erase(std::next(found).base());
    thread.last_run = turn.frame;

    Step* step = &result_->steps[*thread.last_step];
    const bool is_suspended = thread.hand_over && thread.hand_over->by == turn.frame;
    if (!is_suspended || step->frame != turn.frame || step->returns)
      step = &add("leave", turn.frame, event, thread);
    step->returns = true;
    if (is_suspended) return;
    if (turn.suspension) result_->steps[*turn.suspension].how = "declined";
    FrameState& state = states_[turn.frame];
    state.waits_at.reset();
    step->how = "finished";
    step->label = state.final_label;
  }

  llvm::ArrayRef<Explanation> all_;
  CoroutinesByPlace all_places_;
  CoroutinesByPlace shown_places_;
  Recording* result_;
  std::vector<FrameState> states_;
  std::map<std::uint64_t, FrameId> alive_;  // By address, which a later frame may have again.
  std::map<unsigned, Thread> threads_;
};

template <class T>
void set_if_known(llvm::json::Object& object, llvm::StringRef key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

llvm::json::Object step_to_json(const Recording::Step& step) {
  llvm::json::Object entry{{"kind", step.kind}, {"frame", step.frame}, {"thread", step.thread}};
  set_if_known(entry, "label", step.label);
  set_if_known(entry, "by", step.by);
  set_if_known(entry, "after", step.after);
  if (!step.how.empty()) entry["how"] = step.how;
  if (step.returns) entry["returns"] = true;
  if (step.kind != "suspend") return entry;
  llvm::json::Array values;
  for (const auto& [name, value] : step.values)
    values.emplace_back(llvm::json::Object{{"name", name}, {"value", value}});
  entry["values"] = std::move(values);
  return entry;
}

}  // namespace

std::size_t recording_size(std::size_t max_events) {
  return sizeof(watch::Header) + (max_events * sizeof(watch::Event));
}

Recording read_recording(llvm::StringRef contents, llvm::ArrayRef<Explanation> all,
                         llvm::ArrayRef<Explanation> shown) {
  Recording result;
  watch::Header header{};
  if (contents.size() < sizeof header) return result;
  std::memcpy(&header, contents.data(), sizeof header);
  result.max_events = (contents.size() - sizeof header) / sizeof(watch::Event);
  result.is_cut = header.claimed > result.max_events;
  StepReader reader(all, shown, result);
  for (std::size_t index = 0; index < header.claimed && index < result.max_events; ++index) {
    watch::Event event{};
    std::memcpy(&event, contents.data() + recording_size(index), sizeof event);
    reader.read(event);
  }
  std::erase_if(result.steps,
                [&](const Recording::Step& step) { return !result.frames[step.frame].coroutine; });
  return result;
}

llvm::json::Object to_json(const Recording& recording) {
  llvm::json::Array frames;
  for (const Recording::Frame& frame : recording.frames) {
    llvm::json::Object entry{{"name", frame.name}};
    set_if_known(entry, "coroutine", frame.coroutine);
    set_if_known(entry, "creator", frame.creator);
    frames.emplace_back(std::move(entry));
  }
  llvm::json::Array steps;
  for (const Recording::Step& step : recording.steps) steps.emplace_back(step_to_json(step));
  return llvm::json::Object{
      {"frames", std::move(frames)},        {"steps", std::move(steps)},
      {"max_events", recording.max_events}, {"cut", recording.is_cut},
      {"ending", recording.ending},         {"succeeded", recording.succeeded}};
}

}  // namespace galpi::tool

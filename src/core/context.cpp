#include <galpi/core/context.hpp>

#include <algorithm>

namespace galpi {
namespace {

using detail::ContextData;
using detail::ContextEntry;
using detail::Ref;

Ref<ContextData> make_data(std::optional<Dispatcher> dispatcher,
                           std::vector<ContextEntry> entries) {
  if (!dispatcher && entries.empty()) return {};
  auto data = Ref<ContextData>::adopt(new ContextData);
  data->executor = dispatcher ? &dispatcher->executor() : nullptr;
  data->has_resume_hooks =
      std::ranges::any_of(entries, [](const ContextEntry& entry) { return entry.around; });
  data->dispatcher = std::move(dispatcher);
  data->entries = std::move(entries);
  return data;
}

}  // namespace

void ContextData::release() noexcept {
  if (owners.drop()) delete this;
}

bool ContextData::has_elements_of(const ContextData& other) const noexcept {
  return std::ranges::is_permutation(entries, other.entries, {}, &ContextEntry::element,
                                     &ContextEntry::element);
}

Context::Context(Dispatcher dispatcher) : data_(make_data(std::move(dispatcher), {})) {}

Context::Context(ContextEntry entry) : data_(make_data(std::nullopt, {std::move(entry)})) {}

std::optional<Dispatcher> Context::dispatcher() const {
  return data_ ? data_->dispatcher : std::nullopt;
}

const void* Context::find(detail::TypeKey key) const noexcept {
  if (!data_) return nullptr;
  for (const ContextEntry& entry : data_->entries) {
    if (entry.key == key) return entry.element.get();
  }
  return nullptr;
}

Context Context::without(detail::TypeKey key) const {
  if (!find(key)) return *this;
  std::vector<ContextEntry> entries = data_->entries;
  std::erase_if(entries, [&](const ContextEntry& entry) { return entry.key == key; });
  return Context(make_data(data_->dispatcher, std::move(entries)));
}

bool Context::operator==(const Context& other) const noexcept {
  if (empty() || other.empty()) return empty() == other.empty();
  return executor() == other.executor() && data_->has_elements_of(*other.data_);
}

Context operator+(const Context& left, const Context& right) {
  if (right.empty()) return left;
  if (left.empty() || (right.data_->dispatcher && left.data_->entries.empty())) return right;
  std::vector<ContextEntry> entries;
  entries.reserve(left.data_->entries.size() + right.data_->entries.size());
  for (const ContextEntry& entry : left.data_->entries) {
    if (!right.find(entry.key)) entries.push_back(entry);
  }
  entries.insert(entries.end(), right.data_->entries.begin(), right.data_->entries.end());
  const Context& placing = right.data_->dispatcher ? right : left;
  return Context(make_data(placing.data_->dispatcher, std::move(entries)));
}

}  // namespace galpi

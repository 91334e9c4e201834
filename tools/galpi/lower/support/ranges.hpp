// A range-based `for` finds a free `begin` and `end` by their argument alone.
#ifndef GALPI_LOWERED_RANGES
#define GALPI_LOWERED_RANGES

namespace galpi_lowered::adl {

void begin() = delete;
void end() = delete;

template <class Range>
decltype(auto) begin_of(Range& range) {
  return begin(range);
}

template <class Range>
decltype(auto) end_of(Range& range) {
  return end(range);
}

}  // namespace galpi_lowered::adl
#endif

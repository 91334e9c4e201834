#pragma once

namespace galpi::detail {

/// Keeps the linker from dropping the table that the gdb extension reads.
void keep_gdb_layout() noexcept;

}  // namespace galpi::detail

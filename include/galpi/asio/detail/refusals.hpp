#pragma once

#include <boost/asio/any_io_executor.hpp>

#include <galpi/job/non_body.hpp>

namespace galpi::detail::refusals {

template <class = void>
void async_run(const boost::asio::any_io_executor&, NoBody, ...);
template <class = void>
void async_run(const boost::asio::any_io_executor&, const Context&, NoBody, ...);

}  // namespace galpi::detail::refusals

#pragma once

#include <exception>
#include <utility>

// From Boost 1.87 on, a program can tell Asio that a type of its own stands for an error.

#if __has_include(<boost/asio/disposition.hpp>)
#include <boost/asio/disposition.hpp>

namespace galpi::detail {

template <class T>
concept AsioDisposition = boost::asio::is_disposition<T>::value;

/// Null if it is no error.
template <AsioDisposition T>
std::exception_ptr error_of_disposition(T disposition) noexcept {
  using Traits = boost::asio::disposition_traits<T>;
  if (Traits::not_an_error(disposition)) return nullptr;
  return Traits::to_exception_ptr(std::move(disposition));
}

}  // namespace galpi::detail

#else

namespace galpi::detail {

template <class T>
concept AsioDisposition = false;

template <AsioDisposition T>
std::exception_ptr error_of_disposition(T disposition) noexcept;

}  // namespace galpi::detail

#endif

// The client of the echo workload. See ../WORKLOADS.md.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>

#include "measure.hpp"

namespace peer {

inline constexpr Long echo_connections = 64, echo_rounds = 1'000,
                      echo_trips = echo_connections * echo_rounds;
using Message = std::array<Long, 8>;

inline sockaddr_in loopback(std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  return address;
}

inline void set_no_delay(int fd) {
  const int on = 1;
  require(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "setsockopt");
}

// The load generator: blocking sockets on the calling thread.
inline double echo_client(std::uint16_t port) {
  const sockaddr_in address = loopback(port);
  std::array<int, echo_connections> sockets;
  for (int& fd : sockets) {
    fd = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0,
            "connect");
    set_no_delay(fd);
  }
  const double result = best(echo_trips, sum_below(echo_trips), [&] {
    Long next = 0, sum = 0;
    Message message{};
    for (Long round = 0; round < echo_rounds; ++round) {
      for (int fd : sockets) {
        message[0] = next++;
        require(send(fd, &message, sizeof message, 0) == sizeof message, "send");
      }
      for (int fd : sockets) {
        require(recv(fd, &message, sizeof message, MSG_WAITALL) == sizeof message, "recv");
        sum += message[0];
      }
    }
    return sum;
  });
  for (int fd : sockets) close(fd);
  return result;
}

}  // namespace peer

// Two transfers take the same two locks in opposite orders. Every thread is idle, so a debugger's
// stacks show nothing; the dump names both coroutines, where they wait, and for whom.

#include <chrono>
#include <iostream>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

struct Account {
  Mutex mutex;
  int balance = 100;
};

Task<> deposit(Account& account, int amount) {
  const auto guard = co_await account.mutex.lock();
  account.balance += amount;
}

Task<> transfer(Account& from, Account& to, int amount) {
  const auto guard = co_await from.mutex.lock();
  co_await yield();  // Stands for a call to the fraud check.
  co_await deposit(to, amount);
  from.balance -= amount;
}

int main() {
  Account alice;
  Account bob;
  run_blocking([&](Scope& scope) -> Task<> {
    scope.launch(CoroutineName("alice pays bob"), transfer(alice, bob, 10));
    scope.launch(CoroutineName("bob pays alice"), transfer(bob, alice, 20));
    co_await delay(100ms);
    std::cout << dump_coroutines();
    scope.job().cancel_children();
  });
}

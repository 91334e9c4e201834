#include "prelude.hpp"

Task f() { co_return co_await number(co_await number(co_await number(1) + 1) + 1); }

int main() { drive(f); }

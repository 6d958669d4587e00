// Sharing a loop between threads.
//
// Threads are started for each call, because a pool, such as OpenMP's, does not survive fork.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "common.hpp"

namespace landsure {

// Calls work(i) for each i below `count`, on the caller's thread and up to `threads - 1` others.
// The caller also runs between() after each of its items. The first exception stops the loop,
// and is thrown again once all threads have ended.
template <class Work, class Between>
void parallel_for(size_t count, int threads, const Work& work, Between between) {
  std::atomic<size_t> next{0};
  std::exception_ptr failure;
  std::mutex failure_mutex;
  const size_t team = std::min<size_t>({count, size_t(std::max(threads, 1)), 256});
  std::atomic<bool> stopped{false};
  const auto take_items = [&](bool is_caller) {
    try {
      // Runs start long, so that threads write to different pages of a new result, and end short,
      // so that threads finish together and the caller never waits long without between().
      for (size_t item = next; item < count && !stopped;) {
        const size_t end = item + std::clamp<size_t>((count - item) / (2 * team), 1, 128);
        if (!next.compare_exchange_weak(item, end)) continue;
        for (; item < end && !stopped; ++item) {
          work(item);
          if (is_caller) between();
        }
      }
    } catch (...) {
      stopped = true;
      const std::lock_guard<std::mutex> lock(failure_mutex);
      if (!failure) failure = std::current_exception();
    }
  };

  std::vector<std::thread> others;
  if (team > 1) others.reserve(team - 1);
  try {
    while (others.size() + 1 < team) others.emplace_back(take_items, false);
  } catch (const std::system_error&) {
    // The system has no thread to spare, so those that did start do all the work.
  }
  take_items(true);
  for (std::thread& thread : others) thread.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace landsure

// The process's budget of threads, which files, chunks and rows share.
#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace cpabe {

unsigned processor_count();

// How many may work at once, the caller's included. It is 1 until it is set, which must be before
// any work starts.
void set_thread_limit(unsigned limit);
unsigned thread_limit();

// A place in the budget, if there is one. Whoever stops working, or waits for long, gives one back.
bool try_take_thread();
void take_thread();  // even past the limit, to resume after a wait
void give_back_thread();

// Linux may queue a new thread behind its parent for milliseconds, while another processor idles.
void move_off_this_processor(std::thread& thread);

inline constexpr std::size_t slice_granule = 8;

// Calls work(first, size) on slices that cover the items, on as many threads as they repay.
// `microseconds` is a rough cost of one. Every slice but the last is a multiple of the granule, and
// none has more than 256, which bounds the memory of its work.
using SliceWork = std::function<void(std::size_t first, std::size_t size)>;
void for_each_slice(std::size_t items, double microseconds, const SliceWork& work);

}  // namespace cpabe

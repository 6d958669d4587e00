// Letting go of the GIL.
//
// When the interpreter exits, CPython before 3.14 ends a daemon thread that asks for the GIL by
// unwinding its stack. Through pybind11's guards, that aborts the whole process. This guard makes
// such a thread sleep until the process ends instead, as later versions of CPython do themselves.
#pragma once

#include <Python.h>

#include <chrono>
#include <thread>

namespace landsure {

class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { take_gil(); }

  // Runs Python's signal handlers. If one raises, this returns true and keeps the exception set.
  bool interrupted() {
    take_gil();
    const bool raised = PyErr_CheckSignals() != 0;
    state_ = PyEval_SaveThread();
    return raised;
  }

 private:
  void take_gil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  }

  PyThreadState* state_;
};

}  // namespace landsure

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/src/executable/machines.h"
#include "runtime/src/executable/routine.h"
#include "runtime/src/threads/interrupts.h"

namespace tenfold {
namespace {

/// A nested block as one step runs it.
class Callee {
 public:
  Callee(const BlockUse& use, BufferId workspace, const Routine& caller, const Linkage& linkage)
      : routine_(linkage.routines[use.block]), workspace_(caller.slot(workspace)) {
    for (const Binding& binding : use.bindings) {
      const Slot inner = routine_.slot(binding.inner);
      bound_.emplace_back(inner, Address{caller.slot(binding.outer), binding.offset.value()});
      if (binding.stride != 0) moving_.push_back({inner, binding.stride.value()});
    }
  }

  const Routine& routine() const { return routine_; }

  void enter(Frame& frame) const {
    routine_.place(frame, frame.slots[workspace_]);
    for (const auto& [inner, outer] : bound_) frame.slots[inner] = outer.in(frame);
  }

  /// Moves on to the next slice of each sequence and each stacked result.
  void advance(Frame& frame) const {
    for (const Address& step : moving_) frame.slots[step.slot] = step.in(frame);
  }

 private:
  const Routine& routine_;
  Slot workspace_;
  std::vector<std::pair<Slot, Address>> bound_;
  std::vector<Address> moving_;
};

template <class Machine>
class Cond final : public Instruction {
 public:
  Cond(const CondStep& step, const Routine& routine, const Linkage& linkage)
      : predicate_(routine.array(step.predicate).address),
        branches_{Callee(step.branches[0], step.workspace, routine, linkage),
                  Callee(step.branches[1], step.workspace, routine, linkage)} {}

  void run(Frame& frame) const override {
    const Callee& taken = branches_[Machine::holds(frame, predicate_.in(frame)) ? 1 : 0];
    taken.enter(frame);
    taken.routine().run(frame);
  }

 private:
  Address predicate_;
  std::array<Callee, 2> branches_;
};

/// The carries of a loop, as addresses that go round their rings.
template <class Machine>
class Carries {
 public:
  Carries(const LoopStep& step, const Routine& caller, const Routine& body,
          const Linkage& linkage) {
    const bool is_open_ended = step.condition.has_value();
    for (const Ring& ring : step.rings) {
      const std::int64_t bytes = byte_count(caller.block().buffers[ring[0].outer].type);
      SlotRing& prepared = rings_.emplace_back();
      if (is_open_ended && ring.size() == 2 && !ring[1].initial) {
        prepared.copy.emplace(bytes, linkage);
      } else if (is_open_ended && ring.size() > 1) {
        prepared.swap.emplace(bytes, linkage);
      }
      for (const Seat& seat : ring) {
        prepared.seats.push_back({body.slot(seat.inner), caller.slot(seat.outer)});
        if (!seat.initial) continue;
        const SlotArray initial = caller.array(*seat.initial);
        const ArrayRef& source = initial.outline;
        const Strides dense = dense_strides(source.shape);
        starts_.push_back({initial.address, prepared.seats.back().inner,
                           Copy(source, {nullptr, source.dtype, source.shape, dense}, linkage)});
      }
      for (std::size_t i = 1; i < ring.size(); ++i) {
        swaps_.emplace_back(prepared.seats[i - 1].inner, prepared.seats[i].inner);
      }
    }
  }

  /// Puts the first values where `turns` iterations will leave the last ones in their own memory.
  void start(Frame& frame, std::int64_t turns) const {
    for (const SlotRing& ring : rings_) {
      const std::size_t size = ring.seats.size();
      std::size_t at = size == 1 ? 0 : static_cast<std::size_t>(turns) % size;
      for (const SlotSeat& seat : ring.seats) {
        frame.slots[ring.seats[at].inner] = frame.slots[seat.outer];
        if (++at == size) at = 0;
      }
    }
    for (const Start& start : starts_)
      start.copy(frame, start.initial.in(frame), frame.slots[start.inner]);
  }

  void turn(std::byte** slots) const {
    for (const auto& [first, second] : swaps_) std::swap(slots[first], slots[second]);
  }

  /// Brings the last values to their own memory after `turns` that `start` was not told of.
  void finish(Frame& frame, std::int64_t turns) const {
    for (const SlotRing& ring : rings_) {
      const std::size_t size = ring.seats.size();
      const std::size_t shift = size == 1 ? 0 : static_cast<std::size_t>(turns) % size;
      if (shift == 0) continue;
      const auto memory = [&](std::size_t i) { return frame.slots[ring.seats[i].outer]; };
      if (ring.copy) {
        (*ring.copy)(frame, memory(1), memory(0));
        continue;
      }
      // A rotation is three reversals.
      for (auto [begin, end] :
           {std::pair<std::size_t, std::size_t>(0, shift), {shift, size}, {0, size}}) {
        for (; begin + 1 < end; ++begin, --end) {
          (*ring.swap)(frame, memory(begin), memory(end - 1));
        }
      }
    }
  }

 private:
  using Copy = typename Machine::Copy;

  struct SlotSeat {
    Slot inner;
    Slot outer;
  };
  struct SlotRing {
    std::vector<SlotSeat> seats;
    /// What `finish` needs: a copy for one carry and its spare, and else swaps.
    std::optional<Copy> copy;
    std::optional<typename Machine::Swap> swap;
  };
  struct Start {
    Address initial;
    Slot inner;
    Copy copy;
  };

  std::vector<SlotRing> rings_;
  std::vector<Start> starts_;
  /// In this order, these turn every ring by one seat.
  std::vector<std::pair<Slot, Slot>> swaps_;
};

template <class Machine>
class Scan final : public Instruction {
 public:
  Scan(const LoopStep& step, const Routine& routine, const Linkage& linkage)
      : body_(step.body, step.workspace, routine, linkage),
        carries_(step, routine, body_.routine(), linkage),
        length_(step.length.value()) {}

  void run(Frame& frame) const override {
    std::byte** const slots = frame.slots;
    const Routine& body = body_.routine();
    body_.enter(frame);
    carries_.start(frame, length_);
    InterruptPoll poll;
    for (std::int64_t left = length_; left > 0;) {
      body.run(frame);
      if (--left == 0) break;
      poll();
      Machine::between_iterations(frame);
      carries_.turn(slots);
      body_.advance(frame);
    }
  }

 private:
  Callee body_;
  Carries<Machine> carries_;
  std::int64_t length_;
};

template <class Machine>
class While final : public Instruction {
 public:
  While(const LoopStep& step, const BlockUse& condition, const Routine& routine,
        const Linkage& linkage)
      : condition_(condition, step.workspace, routine, linkage),
        body_(step.body, step.workspace, routine, linkage),
        carries_(step, routine, body_.routine(), linkage),
        answer_(condition_.routine().slot(condition_.routine().block().results[0].buffer)),
        answer_place_(linkage) {
    for (const Ring& ring : step.rings) {
      for (const Seat& seat : ring) {
        if (seat.initial)
          tested_.emplace_back(condition_.routine().slot(seat.inner),
                               body_.routine().slot(seat.inner));
      }
    }
  }

  void run(Frame& frame) const override {
    std::byte** const slots = frame.slots;
    condition_.enter(frame);
    body_.enter(frame);
    carries_.start(frame, 0);
    std::byte on_stack{};
    std::byte* const answer = answer_place_.in(frame, &on_stack);
    slots[answer_] = answer;
    std::int64_t turns = 0;
    InterruptPoll poll;
    for (;; ++turns) {
      for (const auto& [tested, carried] : tested_) slots[tested] = slots[carried];
      condition_.routine().run(frame);
      if (!Machine::holds(frame, answer)) break;
      body_.routine().run(frame);
      carries_.turn(slots);
      poll();
    }
    slots[answer_] = nullptr;
    carries_.finish(frame, turns);
  }

 private:
  Callee condition_;
  Callee body_;
  Carries<Machine> carries_;
  Slot answer_;
  typename Machine::AnswerPlace answer_place_;
  /// Each carry's slot in the condition, and in the body.
  std::vector<std::pair<Slot, Slot>> tested_;
};

template <template <class> class Kind, class... Arguments>
InstructionRef make_for_device(const Linkage& linkage, const Arguments&... arguments) {
  if (linkage.gpu != nullptr) return std::make_unique<Kind<GpuMachine>>(arguments..., linkage);
  return std::make_unique<Kind<CpuMachine>>(arguments..., linkage);
}

}  // namespace

InstructionRef prepare(const CondStep& step, const Routine& routine, const Linkage& linkage) {
  return make_for_device<Cond>(linkage, step, routine);
}

InstructionRef prepare(const LoopStep& step, const Routine& routine, const Linkage& linkage) {
  if (step.condition) return make_for_device<While>(linkage, step, *step.condition, routine);
  return make_for_device<Scan>(linkage, step, routine);
}

}  // namespace tenfold

#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenfold {

/// What fusion, batching and the shape rules need to know of a primitive.
enum class OpClass : std::uint8_t {
  /// Has no operands: each element follows from its position.
  Source,
  /// Operands broadcast as in NumPy, and each element follows from theirs at the same position.
  Elementwise,
  /// Combines the elements along some axes, which the result does not have.
  Reduction,
  /// Each element follows from the one before it along an axis, and from those of the operands,
  /// which all have the shape of the result.
  Scan,
  /// Each element is one of the operand's, at a position that is linear in its own.
  View,
  /// Each element is a copy from one of the operands, chosen by its position.
  Assembly,
  /// Positions come from an operand.
  GatherScatter,
  Contraction,
  /// Runs only as a precompiled kernel.
  LibraryCall,
  /// A named function of other primitives.
  Composite,
  /// Gives its operand's value. It means something to a transform or a pass, and is gone before
  /// scheduling.
  Identity,
  /// Found only in graphs: a `Call` (see call.h), which is no value itself, or one of its results.
  Call,
};

/// The dtypes that a primitive's operands may have, as a bit for each DTypeKind.
enum class Accepts : std::uint8_t {
  Bool = 1,
  Integer = 2,
  Float = 4,
  Real = 2 | 4,
  Ordered = 1 | 2 | 4,
  Inexact = 4 | 8,
  Number = 2 | 4 | 8,
  Any = 1 | 2 | 4 | 8,
  /// Registered dtypes too, whose elements can only be moved.
  Stored = 1 | 2 | 4 | 8 | 16,
};

/// The dtype of a primitive's result.
enum class Yields : std::uint8_t { Same, Bool, Index, RealPart, Complex, Stated };

/// The op table: X(enumerator, name, class, operands, accepts, yields, attributes, cost).
///
/// `operands` is -1 where the number varies. Primitives never promote: operands share one dtype,
/// except for the condition of Where (first, bool) and the indices of Gather and Scatter (second,
/// any integer type). Graphs and kernels compute only in the working dtypes; see widening.h.
/// `cost` is the rough time of one real element, in additions.
///
/// ChainMultiply is the product of the chain rule: +0 where either factor is zero, whatever the
/// other is. A Barrier is never merged with another, and so neither is what is computed from it.
/// Recurrence gives y[i] = a[i] y[i - 1] + b[i] with that product, from y[0] = b[0].
/// Round takes ties to even. A shift by a count outside [0, width) shifts every bit out.
/// Threefry is Threefry-2x32-20, of an int64 key and counter with word 0 in their upper halves.
/// Transfer alone changes the device; devices.h says which ones the operands of others may mix.
// clang-format off
#define TENFOLD_OPS(X)                                                                             \
  X(Full,          "full",           Source,        0, Stored,  Stated,   FullAttributes,       0) \
  X(Iota,          "iota",           Source,        0, Real,    Stated,   IotaAttributes,       1) \
  X(Size,          "size",           Source,        0, Integer, Stated,   SizeAttributes,       0) \
  X(Convert,       "astype",         Elementwise,   1, Any,     Stated,   ConvertAttributes,    1) \
  X(Bitcast,       "bitcast",        Elementwise,   1, Real,    Stated,   ConvertAttributes,    0) \
  X(Negative,      "negative",       Elementwise,   1, Number,  Same,     NoAttributes,         1) \
  X(Abs,           "abs",            Elementwise,   1, Any,     RealPart, NoAttributes,         1) \
  X(Sign,          "sign",           Elementwise,   1, Number,  Same,     NoAttributes,         3) \
  X(Conj,          "conj",           Elementwise,   1, Any,     Same,     NoAttributes,         1) \
  X(Real,          "real",           Elementwise,   1, Any,     RealPart, NoAttributes,         0) \
  X(Imag,          "imag",           Elementwise,   1, Any,     RealPart, NoAttributes,         0) \
  X(IsNan,         "isnan",          Elementwise,   1, Any,     Bool,     NoAttributes,         1) \
  X(IsFinite,      "isfinite",       Elementwise,   1, Any,     Bool,     NoAttributes,         2) \
  X(LogicalNot,    "logical_not",    Elementwise,   1, Bool,    Same,     NoAttributes,         1) \
  X(Floor,         "floor",          Elementwise,   1, Float,   Same,     NoAttributes,         1) \
  X(Ceil,          "ceil",           Elementwise,   1, Float,   Same,     NoAttributes,         1) \
  X(Trunc,         "trunc",          Elementwise,   1, Float,   Same,     NoAttributes,         1) \
  X(Round,         "round",          Elementwise,   1, Float,   Same,     NoAttributes,         1) \
  X(Exp,           "exp",            Elementwise,   1, Inexact, Same,     NoAttributes,         20)\
  X(Expm1,         "expm1",          Elementwise,   1, Inexact, Same,     NoAttributes,         24)\
  X(Log,           "log",            Elementwise,   1, Inexact, Same,     NoAttributes,         24)\
  X(Log1p,         "log1p",          Elementwise,   1, Inexact, Same,     NoAttributes,         30)\
  X(Log2,          "log2",           Elementwise,   1, Float,   Same,     NoAttributes,         40)\
  X(Log10,         "log10",          Elementwise,   1, Float,   Same,     NoAttributes,         40)\
  X(Sin,           "sin",            Elementwise,   1, Inexact, Same,     NoAttributes,         30)\
  X(Cos,           "cos",            Elementwise,   1, Inexact, Same,     NoAttributes,         30)\
  X(Tan,           "tan",            Elementwise,   1, Float,   Same,     NoAttributes,         40)\
  X(Asin,          "asin",           Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Acos,          "acos",           Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Sinh,          "sinh",           Elementwise,   1, Float,   Same,     NoAttributes,         30)\
  X(Cosh,          "cosh",           Elementwise,   1, Float,   Same,     NoAttributes,         30)\
  X(Tanh,          "tanh",           Elementwise,   1, Inexact, Same,     NoAttributes,         30)\
  X(Asinh,         "asinh",          Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Acosh,         "acosh",          Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Atanh,         "atanh",          Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Sqrt,          "sqrt",           Elementwise,   1, Inexact, Same,     NoAttributes,         12)\
  X(Rsqrt,         "rsqrt",          Elementwise,   1, Inexact, Same,     NoAttributes,         20)\
  X(Erf,           "erf",            Elementwise,   1, Float,   Same,     NoAttributes,         40)\
  X(Erfc,          "erfc",           Elementwise,   1, Float,   Same,     NoAttributes,         60)\
  X(Lgamma,        "lgamma",         Elementwise,   1, Float,   Same,     NoAttributes,         99)\
  X(Add,           "add",            Elementwise,   2, Number,  Same,     NoAttributes,         1) \
  X(Subtract,      "subtract",       Elementwise,   2, Number,  Same,     NoAttributes,         1) \
  X(Multiply,      "multiply",       Elementwise,   2, Number,  Same,     NoAttributes,         1) \
  X(ChainMultiply, "chain_multiply", Elementwise,   2, Inexact, Same,     NoAttributes,         2) \
  X(Divide,        "divide",         Elementwise,   2, Inexact, Same,     NoAttributes,         8) \
  X(FloorDivide,   "floor_divide",   Elementwise,   2, Real,    Same,     NoAttributes,         40)\
  X(Remainder,     "remainder",      Elementwise,   2, Real,    Same,     NoAttributes,         40)\
  X(Pow,           "pow",            Elementwise,   2, Number,  Same,     NoAttributes,         80)\
  X(Atan2,         "atan2",          Elementwise,   2, Float,   Same,     NoAttributes,         40)\
  X(Maximum,       "maximum",        Elementwise,   2, Ordered, Same,     NoAttributes,         3) \
  X(Minimum,       "minimum",        Elementwise,   2, Ordered, Same,     NoAttributes,         3) \
  X(Equal,         "equal",          Elementwise,   2, Any,     Bool,     NoAttributes,         1) \
  X(NotEqual,      "not_equal",      Elementwise,   2, Any,     Bool,     NoAttributes,         1) \
  X(Less,          "less",           Elementwise,   2, Ordered, Bool,     NoAttributes,         1) \
  X(LessEqual,     "less_equal",     Elementwise,   2, Ordered, Bool,     NoAttributes,         1) \
  X(LogicalAnd,    "logical_and",    Elementwise,   2, Bool,    Same,     NoAttributes,         1) \
  X(LogicalOr,     "logical_or",     Elementwise,   2, Bool,    Same,     NoAttributes,         1) \
  X(BitwiseAnd,    "bitwise_and",    Elementwise,   2, Integer, Same,     NoAttributes,         1) \
  X(BitwiseOr,     "bitwise_or",     Elementwise,   2, Integer, Same,     NoAttributes,         1) \
  X(BitwiseXor,    "bitwise_xor",    Elementwise,   2, Integer, Same,     NoAttributes,         1) \
  X(ShiftLeft,     "shift_left",     Elementwise,   2, Integer, Same,     NoAttributes,         2) \
  X(ShiftRight,    "shift_right",    Elementwise,   2, Integer, Same,     NoAttributes,         2) \
  X(Threefry,      "threefry",       Elementwise,   2, Integer, Same,     NoAttributes,         60)\
  X(MakeComplex,   "complex",        Elementwise,   2, Float,   Complex,  NoAttributes,         0) \
  X(Where,         "where",          Elementwise,   3, Stored,  Same,     NoAttributes,         1) \
  X(Sum,           "sum",            Reduction,     1, Number,  Same,     AxesAttributes,       1) \
  X(Prod,          "prod",           Reduction,     1, Number,  Same,     AxesAttributes,       1) \
  X(Max,           "max",            Reduction,     1, Ordered, Same,     AxesAttributes,       3) \
  X(Min,           "min",            Reduction,     1, Ordered, Same,     AxesAttributes,       3) \
  X(Any,           "any",            Reduction,     1, Bool,    Same,     AxesAttributes,       1) \
  X(All,           "all",            Reduction,     1, Bool,    Same,     AxesAttributes,       1) \
  X(CumSum,        "cumsum",         Scan,          1, Number,  Same,     AxesAttributes,       4) \
  X(CumProd,       "cumprod",        Scan,          1, Number,  Same,     AxesAttributes,       4) \
  X(Recurrence,    "recurrence",     Scan,          2, Inexact, Same,     AxesAttributes,       8) \
  X(Permute,       "permute_dims",   View,          1, Stored,  Same,     AxesAttributes,       0) \
  X(Reshape,       "reshape",        View,          1, Stored,  Same,     ShapeAttributes,      0) \
  X(Broadcast,     "broadcast",      View,          1, Stored,  Same,     BroadcastAttributes,  0) \
  X(Slice,         "slice",          View,          1, Stored,  Same,     SliceAttributes,      0) \
  X(Diagonal,      "diagonal",       View,          1, Stored,  Same,     AxesAttributes,       0) \
  X(Pad,           "pad",            Assembly,      2, Stored,  Same,     PadAttributes,        1) \
  X(Concat,        "concat",         Assembly,     -1, Stored,  Same,     AxesAttributes,       1) \
  X(Gather,        "gather",         GatherScatter, 2, Stored,  Same,     GatherAttributes,     6) \
  X(Scatter,       "scatter",        GatherScatter, 3, Stored,  Same,     ScatterAttributes,    6) \
  X(DotGeneral,    "dot_general",    Contraction,   2, Number,  Same,     DotAttributes,        2) \
  X(ArgSort,       "argsort",        LibraryCall,   1, Ordered, Index,    SortAttributes,       99)\
  X(CheckIndex,    "check_index",    LibraryCall,   1, Integer, Same,     CheckIndexAttributes, 2) \
  X(ReadSize,      "read_size",      LibraryCall,   1, Integer, Bool,     SizeAttributes,       1) \
  X(Transfer,      "to",             LibraryCall,   1, Any,     Same,     TransferAttributes,   1) \
  X(Composite,     "composite",      Composite,    -1, Any,     Stated,   CompositeAttributes,  0) \
  X(StopGradient,  "stop_gradient",  Identity,      1, Stored,  Same,     NoAttributes,         0) \
  X(Barrier,       "barrier",        Identity,      1, Stored,  Same,     NoAttributes,         0) \
  X(Call,          "call",           Call,         -1, Stored,  Stated,   CallAttributes,       0) \
  X(Result,        "result",         Call,          1, Stored,  Stated,   ResultAttributes,     0)
// clang-format on

enum class Op : std::uint8_t {
#define TENFOLD_X(enumerator, ...) enumerator,
  TENFOLD_OPS(TENFOLD_X)
#undef TENFOLD_X
};

struct OpInfo {
  Op op;
  std::string_view name;
  OpClass op_class;
  int operands;
  Accepts accepts;
  Yields yields;
  int cost;
};

inline constexpr OpInfo op_table[] = {
#define TENFOLD_X(enumerator, name, op_class, operands, accepts, yields, attributes, cost) \
  {Op::enumerator, name, OpClass::op_class, operands, Accepts::accepts, Yields::yields, cost},
    TENFOLD_OPS(TENFOLD_X)
#undef TENFOLD_X
};

constexpr const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }
constexpr OpClass class_of(Op op) { return info(op).op_class; }

}  // namespace tenfold

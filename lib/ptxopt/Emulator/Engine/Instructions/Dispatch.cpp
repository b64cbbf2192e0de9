#include "ptxopt/Emulator/Engine/Instructions/Instructions.h"
#include "ptxopt/Emulator/Engine/Warp.h"

namespace ptxopt::emulator {

static const Op *stop(const Op &op, char *, Warp &warp) {
  return warp.fail(op, firstLane(warp.active), FaultCode::NotEmulated, op.detailAs<StringRef>());
}

void emitRefusal(Decoder &d, StringRef reason) {
  std::string text = reason.str();
  if (d.function.isDefined())
    text = ("the instruction '" + d.mnemonic().spelling() + "' is not emulated" +
            (reason.empty() ? "" : ": ") + reason)
               .str();
  d.emit(stop).detail = d.keep(StringRef(text).copy(d.routine.details));
}

void decodeInstruction(Decoder &d) {
  using enum Opcode;
  switch (d.opcode()) {
  case Add:
  case Sub:
  case Mad:
    if (d.has(".cc"))
      return decodeCarryArithmetic(d);
    [[fallthrough]];
  case Abs:
  case Neg:
  case Mul:
  case Mul24:
  case Mad24:
  case Fma:
  case Div:
  case Rem:
  case Min:
  case Max:
  case Sad:
  case Copysign:
    return isFloat(d.type()) ? decodeFloatArithmetic(d) : decodeIntegerArithmetic(d);
  case Addc:
  case Subc:
  case Madc:
    return decodeCarryArithmetic(d);
  case Dp2a:
  case Dp4a:
    return decodeDotProduct(d);
  case Rcp:
  case Sqrt:
  case Rsqrt:
  case Sin:
  case Cos:
  case Lg2:
  case Ex2:
  case Tanh:
    return decodeFloatFunction(d);
  case Testp:
    return decodeFloatTest(d);
  case Not:
  case Cnot:
  case And:
  case Or:
  case Xor:
  case Lop3:
  case Shl:
  case Shr:
  case Shf:
    return decodeLogic(d);
  case Popc:
  case Clz:
  case Bfind:
  case Brev:
  case Szext:
  case Bmsk:
  case Bfe:
  case Bfi:
  case Fns:
  case Prmt:
    return decodeBitField(d);
  case Set:
  case Setp:
    return decodeComparison(d);
  case Selp:
  case Slct:
    return decodeSelect(d);
  case Mov:
    return decodeMove(d);
  case Cvt:
    return decodeConvert(d);
  case Cvta:
  case Isspacep:
    return decodeAddressSpace(d);
  case Ld:
  case Ldu:
    return decodeLoad(d);
  case St:
    return decodeStore(d);
  case Atom:
  case Red:
    return decodeAtomic(d);
  case Membar:
  case Fence:
    return decodeFence(d);
  case Cp:
    return decodeAsyncCopy(d);
  case Mbarrier:
    return decodeMemoryBarrier(d);
  case Alloca:
  case Stacksave:
  case Stackrestore:
    return decodeStack(d);
  case Bra:
  case Brx:
  case Ret:
  case Exit:
  case Trap:
  case Brkpt:
    return decodeControl(d);
  case Call:
    return decodeCall(d);
  case Bar:
  case Barrier:
    return decodeBarrier(d);
  case Activemask:
  case Shfl:
  case Vote:
  case Match:
  case Redux:
  case Elect:
    return decodeWarpWide(d);
  case Nanosleep:
    d.emit(notePoll);
    return;

  // These only affect speed. Grids never overlap here, so there is no dependency to wait for.
  case Createpolicy:
    d.result(d.constant(0, true), Type::B64);
    [[fallthrough]];
  case Prefetch:
  case Prefetchu:
  case Applypriority:
  case Discard:
  case Griddepcontrol:
  case Pmevent:
  case Setmaxnreg:
    for (StringRef modifier : d.mnemonic().modifiers())
      d.has(modifier);
    return;

  case Tex:
  case Tld4:
  case Txq:
  case Suq:
  case Suld:
  case Sust:
  case Sured:
  case Istypep:
    d.refuse("there are no textures or surfaces");
    return;
  case Mma:
  case Wmma:
  case Wgmma:
  case Ldmatrix:
  case Stmatrix:
  case Movmatrix:
  case Tcgen05:
  case Tensormap:
    d.refuse("there are no tensor cores");
    return;
  case Mapa:
  case Getctarank:
  case Clusterlaunchcontrol:
    d.refuse("there are no clusters");
    return;
  default:
    if (d.opcode() >= Vadd && d.opcode() <= Vset4)
      return decodeVideo(d);
    d.refuse();
  }
}

} // namespace ptxopt::emulator

#include "ptxopt/ISA/SpecialRegisters.h"

#include "llvm/ADT/StringMap.h"

namespace ptxopt {

static llvm::StringMap<SpecialRegisterInfo> makeTable() {
  llvm::StringMap<SpecialRegisterInfo> table;
  auto add = [&](SpecialRegisterInfo info, std::initializer_list<StringRef> names) {
    for (StringRef name : names) {
      info.isSameInWarp = !info.isVolatile && name != "%tid" && !name.starts_with("%lane");
      table[name] = info;
    }
  };
  constexpr SpecialRegisterInfo vector{Type::U32, /*isVector=*/true, /*isVolatile=*/false};
  constexpr SpecialRegisterInfo fixed32{Type::U32, false, false};
  constexpr SpecialRegisterInfo fixed64{Type::U64, false, false};
  constexpr SpecialRegisterInfo changing32{Type::U32, false, true};
  constexpr SpecialRegisterInfo changing64{Type::U64, false, true};

  add(vector, {"%tid", "%ntid", "%ctaid", "%nctaid", "%clusterid", "%nclusterid", "%cluster_ctaid",
               "%cluster_nctaid"});
  add(fixed32, {"%laneid", "%nwarpid", "%nsmid", "%cluster_ctarank", "%cluster_nctarank",
                "%lanemask_eq", "%lanemask_le", "%lanemask_lt", "%lanemask_ge", "%lanemask_gt",
                "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size",
                "%reserved_smem_offset_begin", "%reserved_smem_offset_end",
                "%reserved_smem_offset_cap", "%reserved_smem_offset_0", "%reserved_smem_offset_1"});
  // ptxas knows these, though the ISA does not list them: the two ends of the stack.
  add(fixed32, {"%stackend", "%stackinit_entry"});
  add(fixed64, {"%gridid", "%current_graph_exec"});
  add({Type::Pred, false, false}, {"%is_explicit_cluster"});
  add(changing32,
      {"%warpid", "%smid", "%clock", "%clock_hi", "%globaltimer_lo", "%globaltimer_hi"});
  add(changing64, {"%clock64", "%globaltimer"});
  for (unsigned index = 0; index < 8; ++index) {
    add(changing32, {"%pm" + std::to_string(index)});
    add(changing64, {"%pm" + std::to_string(index) + "_64"});
  }
  for (unsigned index = 0; index < 32; ++index)
    add({Type::B32, false, false}, {"%envreg" + std::to_string(index)});
  return table;
}

std::optional<SpecialRegisterInfo> lookUpSpecialRegister(StringRef name) {
  static const llvm::StringMap<SpecialRegisterInfo> table = makeTable();
  auto found = table.find(name);
  if (found == table.end())
    return std::nullopt;
  return found->second;
}

} // namespace ptxopt

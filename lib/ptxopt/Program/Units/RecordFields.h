// The fields of a unit's record, in version 2. Users' objects hold these names, so none may change
// its meaning.

#pragma once

#include "ptxopt/Program/Units/Fields.h"
#include "ptxopt/Program/Units/UnitRecord.h"

namespace ptxopt {

void describeFields(UnitRecord &unit, auto &&field) {
  field("id", unit.id);
  field("name", unit.name);
  field("passFlags", unit.passFlags);
  field("ptxasOptions", unit.ptxasOptions);
  field("ptx", unit.ptx);
  field("images", unit.images);
  field("hasLtoIr", unit.hasLtoIr);
  field("keptPtx", unit.keptPtx);
  field("rewrittenPtx", unit.rewrittenPtx);
  field("host", unit.host);
  field("placeholders", unit.placeholders);
  field("deviceTypes", unit.deviceTypes);
  field("sharedTemplates", unit.sharedTemplates);
  field("sourceOptions", unit.sourceOptions);
  field("sourceDigest", unit.sourceDigest);
}

void describeFields(UnitRecord::Image &image, auto &&field) {
  field("isPtx", image.isPtx);
  field("architecture", image.architecture);
  field("source", image.source);
}

void describeFields(HostProgram &host, auto &&field) {
  field("functions", host.functions);
  field("vtables", host.vtables);
  field("tables", host.tables);
  field("types", host.types);
  field("weakFunctions", host.weakFunctions);
  field("classesThatDiffer", host.classesThatDiffer);
  field("deviceVtables", host.deviceVtables);
  field("hostMembers", host.hostMembers);
  field("deviceMembers", host.deviceMembers);
  field("hostSlots", host.hostSlots);
  field("bases", host.bases);
  field("trialAddresses", host.trialAddresses);
}

void describeFields(HostSymbol &symbol, auto &&field) {
  field("name", symbol.name);
  field("unit", symbol.unit);
}

void describeFields(HostFunction &function, auto &&field) {
  field("symbol", function.symbol);
  field("key", function.key);
  field("isAddressTaken", function.isAddressTaken);
  field("isStub", function.isStub);
}

void describeFields(HostVtable &vtable, auto &&field) {
  field("symbol", vtable.symbol);
  field("words", vtable.words);
  field("isUsed", vtable.isUsed);
  field("isAbstract", vtable.isAbstract);
  field("hasVirtualBases", vtable.hasVirtualBases);
  field("isRequested", vtable.isRequested);
  field("devicePoints", vtable.devicePoints);
  field("deviceWords", vtable.deviceWords);
  field("hostPoints", vtable.hostPoints);
  field("memberSlots", vtable.memberSlots);
}

void describeFields(HostVtable::MemberSlot &slot, auto &&field) {
  field("word", slot.word);
  field("isAmbiguous", slot.isAmbiguous);
}

void describeFields(HostVtable::Word &word, auto &&field) {
  field("number", word.number);
  field("function", word.function);
}

void describeFields(HostTable &table, auto &&field) {
  field("symbol", table.symbol);
  field("wordCount", table.wordCount);
  field("functions", table.functions);
}

void describeFields(HostTypes &types, auto &&field) {
  field("types", types.types);
  field("vtables", types.vtables);
  field("foreignVtables", types.foreignVtables);
  field("calls", types.calls);
  field("hasOtherData", types.hasOtherData);
}

void describeFields(HostTypes::Type &type, auto &&field) {
  field("symbol", type.symbol);
  field("key", type.key);
  field("isDescribed", type.isDescribed);
  field("bases", type.bases);
}

void describeFields(HostTypes::Base &base, auto &&field) {
  field("type", base.type);
  field("offset", base.offset);
  field("isVirtual", base.isVirtual);
  field("isPublic", base.isPublic);
}

void describeFields(HostTypes::Vtable &vtable, auto &&field) {
  field("symbol", vtable.symbol);
  field("key", vtable.key);
  field("type", vtable.type);
  field("numbers", vtable.numbers);
  field("points", vtable.points);
}

void describeFields(HostValue &value, auto &&field) {
  field("kind", value.kind);
  field("number", value.number);
  field("symbol", value.symbol);
}

void describeFields(DeviceTypes &types, auto &&field) {
  field("pointers", types.pointers);
  field("functions", types.functions);
  field("classes", types.classes);
  field("classPaths", types.classPaths);
  field("hiddenVariables", types.hiddenVariables);
  field("virtualCalls", types.virtualCalls);
}

} // namespace ptxopt

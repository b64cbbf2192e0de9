#include "ptxopt/Parse/DeclarationBuilder.h"

namespace ptxopt::parse {

void DeclarationBuilder::begin(const Token &first) {
  head_ = {};
  head_.name = first;
  variables_.clear();
  directives_.clear();
  beginType();
}

void DeclarationBuilder::beginType() {
  type_ = Variable();
  attributes_.clear();
  qualifiers_.clear();
}

void DeclarationBuilder::linkage(const Token &token) {
  for (Linkage linkage : {Linkage::Extern, Linkage::Visible, Linkage::Weak, Linkage::Common})
    if (token.text == spelling(linkage))
      head_.linkage = type_.linkage = linkage;
}

void DeclarationBuilder::qualifier(const Token &token) {
  StringRef text = token.text;
  if (type_.space == StateSpace::Generic) {
    auto [space, bank] = text.split('[');
    type_.space = *parseStateSpace(space);
    if (!bank.empty())
      type_.constantBank = integerValue({token::INTEGER, bank.drop_back()}, UINT8_MAX - 1) + 1;
    return;
  }
  // After `.ptr`, or a word that is not known, the order may matter.
  uint8_t width = 0;
  if (Type type = parseType(text); type != Type::None && type_.type == Type::None)
    type_.type = type;
  else if (text.starts_with(".v") && !text.drop_front(2).getAsInteger(10, width) && width > 1)
    type_.vectorWidth = width;
  else
    qualifiers_.push_back({text});
}

void DeclarationBuilder::alignment(const Token &token) {
  uint64_t value = integerValue(token, UINT32_MAX);
  if (!llvm::isPowerOf2_64(value))
    fail(token, "an alignment must be a power of two");
  // After a parameter's type it describes the memory pointed to, with or without `.ptr`.
  bool isOfPointee = type_.space == StateSpace::Param && type_.type != Type::None;
  if (isOfPointee)
    qualifiers_.push_back({".align", module_.copy<Operand>(Operand::integer(value))});
  else
    type_.alignment = value;
}

void DeclarationBuilder::attribute() {
  ArrayRef<Operand> parts = operands_.take();
  attributes_.push_back({parts[0].text(), parts.drop_front()});
}

void DeclarationBuilder::name(const Token &token) {
  if (type_.type == Type::None && qualifiers_.empty())
    fail(token, "'" + token.text + "' has no type");
  variable_ = &module_.create<Variable>(type_);
  variable_->setName(token.text);
  variable_->sourceOffset = token.text.begin() - module_.source().begin();
  variable_->attributes = module_.copy<Directive>(attributes_);
  variable_->qualifiers = module_.copy<Directive>(qualifiers_);
  dimensions_.clear();
}

void DeclarationBuilder::range(const Token &count) {
  variable_->rangeCount = integerValue(count, Variable::notARange - 1);
}

void DeclarationBuilder::dimension(const Token &closingBracket) {
  if (operands_.all().empty())
    return dimensions_.push_back(Variable::unsized);
  Operand size = operands_.pop();
  if (!size.is(Operand::Kind::Integer) || static_cast<int64_t>(size.bits()) < 0)
    fail(closingBracket, "an array's size must be a constant, and not negative");
  dimensions_.push_back(size.bits());
}

void DeclarationBuilder::beginInitializer() { variable_->initializer = &module_.createDataList(); }

void DeclarationBuilder::initialValue() {
  Operand value = operands_.pop();
  if (operands_.takeDeferred())
    OperandBuilder::needResolved(value);
  variable_->initializer->append(value);
}

bool DeclarationBuilder::redeclare() {
  bool isExtern = variable_->linkage == Linkage::Extern;
  Symbol *earlier = module_.lookUp(variable_->name());
  if (!earlier || variable_->isRange() || (scopes_.depth() && !isExtern))
    return false;

  const char *position = variable_->name().begin();
  auto *known = dyn_cast<Variable>(earlier);
  if (!known || known->space != variable_->space ||
      (!isExtern && known->linkage != Linkage::Extern))
    Scopes::failRedefinition(variable_->name(), position);
  if (scopes_.depth()) {
    scopes_.declare(*known, position);
  } else if (!isExtern) {
    *known = *variable_;
    variables_.push_back(known);
  }
  return true;
}

void DeclarationBuilder::endVariable() {
  variable_->dimensions = module_.copy<uint64_t>(dimensions_);
  if (redeclare())
    return;
  scopes_.declareVariable(*variable_);
  variables_.push_back(variable_);
}

void DeclarationBuilder::endFunctionAttributes() {
  head_.attributes = module_.copy<Directive>(attributes_);
}

void DeclarationBuilder::beginParameter(const Token &first) {
  if (head_.signature.hasEllipsis)
    fail(first, "no parameter can follow '...'");
  beginType();
}

void DeclarationBuilder::endParameter() {
  variable_->dimensions = module_.copy<uint64_t>(dimensions_);
  variable_->isLocal = true;
  variables_.push_back(variable_);
}

void DeclarationBuilder::signatureName(const Token &token) {
  head_.name = token;
  head_.signature.results = module_.copy<Variable *>(variables_);
  variables_.clear();
}

SmallVector<Directive> DeclarationBuilder::takePragmas() {
  auto isPragma = [](const Directive &directive) { return directive.name == ".pragma"; };
  SmallVector<Directive> pragmas(llvm::make_filter_range(directives_, isPragma));
  llvm::erase_if(directives_, isPragma);
  return pragmas;
}

FunctionHead DeclarationBuilder::takeFunctionHead() {
  head_.signature.parameters = module_.copy<Variable *>(variables_);
  head_.signature.directives = module_.copy<Directive>(directives_);
  return head_;
}

} // namespace ptxopt::parse

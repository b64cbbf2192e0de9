#include "ptxopt/Parse/ModuleBuilder.h"

namespace ptxopt::parse {

void ModuleBuilder::version(const Token &token) {
  auto [major, minor] = token.text.split('.');
  if (major.getAsInteger(10, module_.version.major) ||
      minor.getAsInteger(10, module_.version.minor))
    fail(token, "expected a version such as 9.0, found '" + token.text + "'");
}

void ModuleBuilder::add(Item item) {
  closeFunction();
  module_.items.push_back(item);
}

void ModuleBuilder::addDirective(StringRef name) {
  add(Item(module_.create<Directive>(name, operands.take())));
}

void ModuleBuilder::target() {
  if (!module_.targets.empty())
    return addDirective(".target");
  for (const Operand &word : operands.take())
    module_.targets.push_back(word.text());
}

void ModuleBuilder::addressSize(const Token &token) {
  if (module_.addressSize)
    fail(token, "the module has an .address_size already");
  module_.addressSize = integerValue(token, 64);
  if (module_.addressSize != 32 && module_.addressSize != 64)
    fail(token, "the address size must be 32 or 64");
}

void ModuleBuilder::file() {
  ArrayRef<Operand> parts = operands.take();
  if (parts[0].bits() > UINT32_MAX)
    fail(parts[1].text().begin(), "a file's number must fit in 32 bits");
  if (!fileNumbers_.insert(parts[0].bits()).second)
    fail(parts[1].text().begin(), "redefinition of file " + Twine(parts[0].bits()));
  add(Item(module_.create<SourceFile>(parts[0].bits(), parts[1].text(), parts.drop_front(2))));
}

void ModuleBuilder::pragma() {
  if (!isFunctionOpen_)
    return addDirective(".pragma");
  declarations.beginDirective({token::PRAGMA, ".pragma"});
  declarations.endDirective();
}

void ModuleBuilder::debugText(const Token &line) { addDirective(line.text); }

void ModuleBuilder::alias() {
  closeFunction();
  SmallVector<Function *, 2> functions;
  for (const Operand &operand : operands.take()) {
    // The names were read before closeFunction could declare the last of them.
    Symbol *symbol = operand.symbol() ? module_.lookUp(operand.symbol()->name()) : nullptr;
    if (!symbol)
      OperandBuilder::needResolved(operand);
    if (!llvm::isa_and_present<Function>(symbol))
      fail(operands.position(), "both names in an .alias must be functions");
    functions.push_back(cast<Function>(symbol));
  }
  operands.takeDeferred();
  if (functions[0]->isDefined() || functions[0]->aliasee)
    Scopes::failRedefinition(functions[0]->name(), operands.position());
  if (functions[0] == functions[1] || functions[1]->aliasee)
    fail(operands.position(), "an alias cannot name an alias");
  functions[0]->aliasee = functions[1];
  add({Item::Kind::Alias, *functions[0]});
}

void ModuleBuilder::beginDeclaration(const Token &first) {
  closeFunction();
  declarations.begin(first);
}

void ModuleBuilder::addVariables() {
  for (Variable *variable : declarations.variables())
    add({Item::Kind::Definition, *variable});
}

void ModuleBuilder::needOpenFunction(const Token &next) const {
  if (isFunctionOpen_)
    return;
  if (next.kind == token::WORD)
    fail(next, "unknown directive '" + next.text + "'");
  fail(next, "expected a directive, found '" + next.text + "'");
}

void ModuleBuilder::closeFunction() {
  if (!std::exchange(isFunctionOpen_, false))
    return;
  // With no body to follow, a pragma after the head belongs to the module.
  SmallVector<Directive> pragmas = declarations.takePragmas();
  declareFunction();
  for (const Directive &pragma : pragmas)
    add(Item(module_.create<Directive>(pragma)));
}

Function &ModuleBuilder::addFunction(bool hasBody) {
  FunctionHead head = declarations.takeFunctionHead();
  StringRef name = head.name.text;
  if (head.name.kind != token::NAME)
    fail(head.name, "a function needs a name");

  Symbol *earlier = module_.lookUp(name);
  auto *function = dyn_cast_if_present<Function>(earlier);
  bool isComplete = function && (function->isDefined() || function->aliasee);
  if (earlier && (!function || (hasBody && isComplete)))
    Scopes::failRedefinition(name, name.begin());
  if (hasBody && head.linkage == Linkage::Extern)
    fail(head.name, "'" + name + "' is .extern, and so cannot have a body");
  if (function && (function->isKernel != head.isKernel ||
                   function->signature.results.size() != head.signature.results.size() ||
                   function->signature.parameters.size() != head.signature.parameters.size()))
    fail(head.name, "'" + name + "' does not match its earlier declaration");

  if (!function) {
    function = &module_.createFunction(name);
    module_.bind(*function);
  }
  if (!isComplete) {
    // A definition keeps the linkage of its declaration, unless it states one.
    if (head.linkage != Linkage::Internal || function->linkage == Linkage::Extern)
      function->linkage = head.linkage;
    function->sourceOffset = name.begin() - module_.source().begin();
    function->isKernel = head.isKernel;
    function->attributes = head.attributes;
    function->signature = head.signature;
    if (!hasBody)
      module_.items.emplace_back(Item::Kind::Definition, *function);
  }
  return *function;
}

void ModuleBuilder::beginBody() {
  isFunctionOpen_ = false;
  function_ = &addFunction(true);
  body.beginFunction(*function_);
}

void ModuleBuilder::endBody() {
  body.endFunction();
  add({Item::Kind::Definition, *function_});
}

void ModuleBuilder::beginSection(const Token &name) {
  section_ = &module_.createDataList();
  add(Item(module_.create<Section>(name.text, section_)));
  operands.inSection = true;
}

void ModuleBuilder::sectionLabel(const Token &name) {
  auto &label = module_.create<SectionLabel>(name.text);
  if (!sectionLabels_.try_emplace(name.text, &label).second)
    Scopes::failRedefinition(name.text, name.text.begin());
  section_->defineLabel(label);
}

void ModuleBuilder::sectionLine(const Token &type) {
  if (parseType(type.text) == Type::None)
    fail(type, "expected a type such as .b8, found '" + type.text + "'");
  section_->startLine(parseType(type.text));
}

void ModuleBuilder::keepOneDefinitionOfEach() {
  // The body or the initializer came with the last. What has neither needs only its first.
  llvm::DenseMap<Symbol *, Item *> definitions;
  for (Item &item : module_.items) {
    if (item.kind != Item::Kind::Definition)
      continue;
    Item *&definition = definitions[item.symbol];
    auto *function = dyn_cast<Function>(item.symbol);
    if (definition && function && !function->isDefined()) {
      item.kind = Item::Kind::Declaration;
      continue;
    }
    if (definition)
      definition->kind = Item::Kind::Declaration;
    definition = &item;
  }
}

void ModuleBuilder::resolveDebugNames() {
  // Debug sections see into every function.
  llvm::DenseMap<StringRef, Symbol *> inner;
  auto collectInner = [&] {
    for (Function *function : module_.definedFunctions())
      function->forEachOwnSymbol([&](Symbol &own) { inner.try_emplace(own.name(), &own); });
  };
  auto resolve = [&](Symbol *symbol) {
    if (!isa<UnresolvedName>(symbol))
      return symbol;
    StringRef name = symbol->name();
    Symbol *found = sectionLabels_.lookup(name);
    if (!found)
      found = module_.lookUp(name);
    if (!found && inner.empty())
      collectInner();
    if (!found)
      found = inner.lookup(name);
    // ptxas takes a name that nothing defines.
    if (!found)
      found = sectionLabels_[name] = &module_.create<SectionLabel>(name);
    found->setUsedByDebugInfo();
    return found;
  };

  for (DebugLoc *loc : body.inlinedLocs())
    loc->functionName = resolve(loc->functionName);
  for (const Item &item : module_.items)
    if (item.kind == Item::Kind::Section)
      for (Operand &value : item.section->data->symbolicValues())
        value.forEachLeaf([&](Operand &leaf) {
          if (leaf.symbol())
            leaf.setSymbol(resolve(leaf.symbol()));
        });
}

void ModuleBuilder::finish() {
  closeFunction();
  keepOneDefinitionOfEach();
  resolveDebugNames();
}

} // namespace ptxopt::parse

#include "ptxopt/Runtime/Names.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>
#include <search.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef char *Demangler(const char *name, char *buffer, size_t *length, int *status);

static pthread_mutex_t namesMutex = PTHREAD_MUTEX_INITIALIZER;
static void *names;

/* Looked up at run time, so that C programs can link the library. */
static Demangler *findDemangler(void) {
  static Demangler *_Atomic demangler;
  if (!demangler) {
    void *found = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    void *library = found ? NULL : dlopen("libstdc++.so.6", RTLD_LAZY);
    demangler = (Demangler *)(library ? dlsym(library, "__cxa_demangle") : found);
  }
  return demangler;
}

/* With -rdc, a file-local symbol is named __nv_static_<length>_<file's id>_<name>. */
static const char *withoutStaticPrefix(const char *name) {
  static const char prefix[] = "__nv_static_";
  if (strncmp(name, prefix, strlen(prefix)) != 0)
    return name;
  char *rest;
  size_t length = strtoul(name + strlen(prefix), &rest, 10);
  return length < strlen(rest) && rest[length + 1] == '_' ? rest + length + 2 : name;
}

static void eraseScopes(char *text, const char *start) {
  for (char *scope = text; (scope = strstr(scope, start)) != NULL;) {
    bool isInWord = scope != text && (isalnum((unsigned char)scope[-1]) || scope[-1] == '_');
    const char *end = scope + strlen(start);
    end += strcspn(end, ":(<, ");
    if (!isInWord && strncmp(end, "::", 2) == 0)
      memmove(scope, end + 2, strlen(end + 2) + 1);
    else
      ++scope;
  }
}

static char *demangle(const char *mangled) {
  const char *name = withoutStaticPrefix(mangled);
  /* Otherwise "f" would be taken for the type float. */
  Demangler *demangler = strncmp(name, "_Z", 2) == 0 ? findDemangler() : NULL;
  /* nvcc names a copy that it has tailored to some callers NAME$1. */
  const char *suffix = name + strcspn(name, "$");
  char *stem = demangler ? strndup(name, suffix - name) : NULL;
  int status;
  char *plain = stem ? demangler(stem, NULL, NULL, &status) : NULL;
  char *text;
  if (asprintf(&text, "%s%s", plain ? plain : name, plain ? suffix : "") < 0)
    text = NULL;
  free(stem);
  free(plain);
  if (!text)
    return NULL;
  eraseScopes(text, "_INTERNAL_");
  eraseScopes(text, "(anonymous namespace)");
  return text;
}

static int compareNames(const void *left, const void *right) {
  return strcmp(((const Name *)left)->mangled, ((const Name *)right)->mangled);
}

static void freeName(void *object) {
  Name *name = object;
  free((void *)name->mangled);
  free((void *)name->demangled);
  free(name);
}

static const Name *findName(const Name *key, bool add) {
  pthread_mutex_lock(&namesMutex);
  void *node = add ? tsearch(key, &names, compareNames) : tfind(key, &names, compareNames);
  const Name *name = node ? *(const Name **)node : NULL;
  pthread_mutex_unlock(&namesMutex);
  return name;
}

const Name *ptxoptInternName(const char *mangled) {
  const Name *known = findName(&(Name){mangled, NULL}, false);
  if (known)
    return known;
  Name *name = malloc(sizeof *name);
  if (!name)
    return NULL;
  *name = (Name){strdup(mangled), demangle(mangled)};
  known = name->mangled && name->demangled ? findName(name, true) : NULL;
  if (known != name)
    freeName(name);
  return known;
}

__attribute__((destructor)) static void freeNames(void) {
  pthread_mutex_lock(&namesMutex);
  tdestroy(names, freeName);
  names = NULL;
  pthread_mutex_unlock(&namesMutex);
}

/* Whether the text before `end` is `query`, or a return type and then `query`. */
static bool endsInQuery(const char *text, const char *end, const char *query) {
  for (const char *next = query + strlen(query); next != query;) {
    if (*--next == ' ')
      continue;
    while (end != text && end[-1] == ' ')
      --end;
    if (end == text || end[-1] != *next)
      return false;
    --end;
  }
  return end == text || end[-1] == ' ';
}

static const char *startOfParameters(const char *text) {
  int depth = 0;
  for (const char *next = text + strlen(text); next != text;) {
    --next;
    depth += *next == ')';
    if (*next == '(' && --depth == 0)
      return next;
  }
  return NULL;
}

bool ptxoptNameMatches(const Name *name, const char *query) {
  const char *text = name->demangled;
  /* A tailored copy answers only to its full name. */
  const char *parameters = strchr(text, '$') ? NULL : startOfParameters(text);
  return strcmp(name->mangled, query) == 0 || strcmp(text, query) == 0 ||
         (strchr(query, '(') && endsInQuery(text, text + strlen(text), query)) ||
         (parameters && endsInQuery(text, parameters, query));
}

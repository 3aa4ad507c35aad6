// For clang.cpp. Ends a compilation once it could exhaust the stack or the memory, or go on for ever.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include <functional>

// It is told where a limit was exceeded, and which. It must not return.
using Refusal = std::function<void(clang::SourceLocation where, const char *reason)>;

// Watches a compiler whose preprocessor and semantic analysis have been made, as long as those last.
void limits_watch(clang::CompilerInstance &compiler, Refusal refuse);

// It has to be shown every token, also those of directives and of macros' arguments. Returns whether the token is on
// its way to the parser.
bool limits_count(const clang::Token &token);

// For clang.cpp and limits.cpp. What Clang 22 overlooks in a program, and would then crash on.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include <memory>

// It has to see each declaration before the code generator does.
std::unique_ptr<clang::ASTConsumer> misuse_create_checker();

// To be called when a struct or union is complete.
void misuse_mend_fields(const clang::TagDecl &tag);

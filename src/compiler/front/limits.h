// For clang.cpp. Ends a compilation once it could exhaust the stack or the memory, or go on for ever.
#pragma once

#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/ErrorHandling.h>

#include <utility>
#include <vector>

// It has to be one of the preprocessor's callbacks and the syntax tree's listener, and to be shown every token, also
// those of directives and of macros' arguments.
struct Limits : clang::PPCallbacks, clang::ASTMutationListener {
    static constexpr size_t MAX_STEPS = 128000000, MAX_STEPS_PER_TOKEN = 4000000, MAX_CHARACTERS = 256 << 20;
    static constexpr size_t MAX_TOKENS = 32000000, MAX_EXPRESSION_TOKENS = 50000, MAX_PARSER_STACK = 16 << 20;
    static constexpr size_t MAX_INSTANCES = 100000, MAX_MEMBERS = 250000;

    clang::Preprocessor &preprocessor;
    uintptr_t stack_top = uintptr_t(__builtin_frame_address(0));
    size_t steps = 0, steps_since_token = 0, characters = 0;
    size_t tokens = 0, expression_tokens = 0;
    unsigned last_token = preprocessor.getTokenCount();
    std::vector<size_t> commas = {0}; // in each open bracket, since its last statement
    size_t instances = 0;
    llvm::DenseMap<const clang::TagDecl *, size_t> members; // of each struct, with those of its members
    bool is_exceeded = false;

    explicit Limits(clang::Preprocessor &watched) : preprocessor(watched) {}

    size_t stack_used() const { return stack_top - uintptr_t(__builtin_frame_address(0)); }

    // After a fatal error Clang instantiates no more templates, and `count` ends its input.
    void refuse(clang::SourceLocation where, const char *reason) {
        if (std::exchange(is_exceeded, true)) return;
        clang::DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
        diagnostics.Report(where, diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Fatal, "%0")) << reason;
    }

    // ---- The preprocessor, which can work for ever without yielding a token, and cannot be stopped gently ----

    // A step is a token that is read, a macro that is expanded or a file that is entered.
    void count_step(size_t length) {
        if (++steps > MAX_STEPS) llvm::report_fatal_error("preprocessing takes more than 128,000,000 steps");
        if (++steps_since_token > MAX_STEPS_PER_TOKEN)
            llvm::report_fatal_error("preprocessing takes more than 4,000,000 steps for one token");
        if ((characters += length) > MAX_CHARACTERS) llvm::report_fatal_error("preprocessing reads more than 256 MiB");
        if (stack_used() > 2 * MAX_PARSER_STACK) llvm::report_fatal_error("a directive or a macro nests too deeply");
    }

    void MacroExpands(const clang::Token &, const clang::MacroDefinition &, clang::SourceRange,
                      const clang::MacroArgs *) override {
        count_step(0);
    }

    void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                          clang::FileID, clang::SourceLocation) override {
        // Entering a file takes about as long as reading this much.
        constexpr size_t LEAST_SIZE = 1024;
        if (reason != LexedFileChangeReason::EnterFile) return;
        count_step(std::max<size_t>(preprocessor.getSourceManager().getFileIDSize(file), LEAST_SIZE));
    }

    // ---- The parser, which recurses on nested statements. Later stages also do on a chain of operators. ----

    // Only what ends a run of commas tells a list of initial values, which has no limit, from a chain of operators.
    void count_commas(const clang::Token &token) {
        using namespace clang::tok;
        if (token.isOneOf(l_paren, l_square, l_brace)) commas.push_back(0);
        commas.back() += token.is(comma);
        if (token.isOneOf(semi, r_paren, r_square) && commas.back() > MAX_EXPRESSION_TOKENS)
            refuse(token.getLocation(), "the expression has more than 50,000 commas");
        if (token.is(semi)) commas.back() = 0;
        if (token.isOneOf(r_paren, r_square, r_brace) && commas.size() > 1) commas.pop_back();
    }

    void count_parsed(const clang::Token &token) {
        using namespace clang::tok;
        expression_tokens = token.isOneOf(semi, comma, l_brace, r_brace) ? 0 : expression_tokens + 1;
        count_commas(token);
        if (++tokens > MAX_TOKENS) refuse(token.getLocation(), "the program has more than 32,000,000 tokens");
        if (expression_tokens > MAX_EXPRESSION_TOKENS)
            refuse(token.getLocation(), "the expression has more than 50,000 tokens");
        if (stack_used() > MAX_PARSER_STACK) refuse(token.getLocation(), "the program nests too deeply");
    }

    // Returns whether the token is on its way to the parser. It may turn it into the end of the input.
    bool count(const clang::Token &token) {
        count_step(token.isAnnotation() ? 0 : token.getLength());
        if (preprocessor.getTokenCount() == last_token) return false;
        last_token = preprocessor.getTokenCount();
        steps_since_token = 0;
        if (!is_exceeded) count_parsed(token);
        if (is_exceeded) const_cast<clang::Token &>(token).setKind(clang::tok::eof);
        return true;
    }

    // ---- Declarations, each of which can double the work of the one before ----

    void count_instance(const clang::Decl *pattern) {
        if (++instances > MAX_INSTANCES) refuse(pattern->getLocation(), "templates have more than 100,000 instances");
    }

    void AddedCXXTemplateSpecialization(const clang::ClassTemplateDecl *pattern,
                                        const clang::ClassTemplateSpecializationDecl *) override {
        count_instance(pattern);
    }

    void AddedCXXTemplateSpecialization(const clang::VarTemplateDecl *pattern,
                                        const clang::VarTemplateSpecializationDecl *) override {
        count_instance(pattern);
    }

    void AddedCXXTemplateSpecialization(const clang::FunctionTemplateDecl *pattern,
                                        const clang::FunctionDecl *) override {
        count_instance(pattern);
    }

    // An array counts as one of its elements.
    size_t weigh_member(clang::QualType type) const {
        const clang::TagDecl *tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
        return 1 + (tag ? members.lookup(tag->getCanonicalDecl()) : 0);
    }

    void CompletedTagDefinition(const clang::TagDecl *tag) override {
        size_t count = 0;
        if (auto *record = llvm::dyn_cast<clang::RecordDecl>(tag))
            for (const clang::FieldDecl *field : record->fields()) count += weigh_member(field->getType());
        if (auto *derived = llvm::dyn_cast<clang::CXXRecordDecl>(tag))
            for (const clang::CXXBaseSpecifier &base : derived->bases()) count += weigh_member(base.getType());
        members[tag->getCanonicalDecl()] = count;
        if (count <= MAX_MEMBERS) return;
        // Clang would go on to complete the templates that hold this type, and walk through all their members.
        unsigned line = preprocessor.getSourceManager().getPresumedLineNumber(tag->getLocation());
        llvm::report_fatal_error("the type in line " + llvm::Twine(line) +
                                 " has more than 250,000 members, with those of its members");
    }
};

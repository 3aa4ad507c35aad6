// Counts the work of each of Clang's stages. docs/compiler.md lists the limits.
#include "compiler/llvm/clang/limits.h"

#include "compiler/llvm/clang/misuse.h"
#include "compiler/llvm/clang/sema.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ASTMutationListener.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/TemplateInstCallback.h>

#include <vector>

namespace {

using Location = clang::SourceLocation;

constexpr size_t MAX_STEPS = 128000000, MAX_STEPS_PER_TOKEN = 4000000, MAX_CHARACTERS = 256 << 20;
constexpr size_t MAX_TOKENS = 32000000, MAX_EXPRESSION_TOKENS = 50000, MAX_PARSER_STACK = 16 << 20;
constexpr unsigned MAX_NESTING = 2048, MAX_LOOPS = 128, MAX_CHAIN = 5000;
constexpr size_t MAX_INSTANCES = 100000, MAX_SUBSTITUTIONS = 1000000, MAX_TEMPLATE_BYTES = 256 << 20;
constexpr size_t MAX_MEMBERS = 250000, MAX_TYPE_SIZE = 100000, MAX_TYPE_DEPTH = 10000, MAX_DEFAULTS = 512;

// An `if` opens two scopes, and looking up a name takes time for each that is open.
constexpr unsigned MAX_SCOPES = 2 * (MAX_CHAIN + 1000);

// The preprocessor owns it.
thread_local struct Limits *current;

struct Limits : clang::PPCallbacks, clang::ASTMutationListener {
    clang::Sema &sema;
    Refusal refuse;
    clang::Preprocessor &preprocessor = sema.getPreprocessor();
    uintptr_t stack_top = uintptr_t(__builtin_frame_address(0));

    Limits(clang::Sema &watched, Refusal refusal) : sema(watched), refuse(std::move(refusal)) {}

    void require(bool is_within, Location where, const char *reason) const {
        if (!is_within) refuse(where, reason);
    }

    size_t stack_used() const { return stack_top - uintptr_t(__builtin_frame_address(0)); }

    // ---- The preprocessor, which can work for ever without yielding a token ----

    size_t steps = 0, steps_since_token = 0, characters = 0;

    // A step is a token that is read, a macro that is expanded or a file that is entered.
    void count_step(Location where, size_t length) {
        require(++steps <= MAX_STEPS, where, "preprocessing takes more than 128,000,000 steps");
        require(++steps_since_token <= MAX_STEPS_PER_TOKEN, where,
                "preprocessing takes more than 4,000,000 steps for one token");
        require((characters += length) <= MAX_CHARACTERS, where, "preprocessing reads more than 256 MiB");
        require(stack_used() <= 2 * MAX_PARSER_STACK, where, "a directive or a macro nests too deeply");
    }

    void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                      const clang::MacroArgs *) override {
        count_step(name.getLocation(), 0);
    }

    void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind,
                          clang::FileID, Location where) override {
        // Entering a file takes about as long as reading this much.
        constexpr size_t LEAST_SIZE = 1024;
        if (reason != LexedFileChangeReason::EnterFile) return;
        count_step(where, std::max<size_t>(preprocessor.getSourceManager().getFileIDSize(file), LEAST_SIZE));
    }

    // ---- The parser, which recurses on nested statements. Later stages also do on a chain of operators. ----

    // What an open bracket has held since its last statement.
    struct Bracket {
        size_t commas = 0;
        size_t operators = 0, inner = 0; // since the last comma: its own, and the longest chain in other brackets
        size_t chain = 0;                // the greatest sum of those two
        bool has_statements = false;
    };
    std::vector<Bracket> brackets = {{}};
    size_t tokens = 0, expression_tokens = 0;
    unsigned last_token = preprocessor.getTokenCount();

    void close_bracket(bool is_brace) {
        Bracket closed = brackets.back();
        brackets.pop_back();
        Bracket &outer = brackets.back();
        outer.inner = std::max(outer.inner, closed.chain + (is_brace ? 0 : closed.commas));
        if (closed.has_statements) outer.operators = outer.inner = 0;
    }

    // Only what ends a run of commas tells a list of initial values, which has no limit, from a chain of operators.
    void count_operators(const clang::Token &token) {
        using namespace clang::tok;
        Bracket &open = brackets.back();
        require(!token.isOneOf(semi, r_paren, r_square) || open.commas <= MAX_EXPRESSION_TOKENS, token.getLocation(),
                "the expression has more than 50,000 commas");
        if (token.isOneOf(l_paren, l_square, l_brace)) {
            brackets.emplace_back();
        } else if (token.isOneOf(r_paren, r_square, r_brace)) {
            if (brackets.size() > 1) close_bracket(token.is(r_brace));
        } else if (token.is(semi)) {
            open = {0, 0, 0, 0, true};
        } else if (token.is(comma)) {
            open = {open.commas + 1, 0, 0, open.chain, open.has_statements};
        } else if (getPunctuatorSpelling(token.getKind()) && token.isNot(colon)) {
            open.chain = std::max(open.chain, ++open.operators + open.inner);
            require(open.chain <= MAX_EXPRESSION_TOKENS, token.getLocation(),
                    "the expression has a chain of more than 50,000 operators");
        }
        brackets.back().chain = std::max(brackets.back().chain, brackets.back().inner);
    }

    void count_parsed(const clang::Token &token) {
        using namespace clang::tok;
        Location where = token.getLocation();
        expression_tokens = token.isOneOf(semi, comma, l_brace, r_brace) ? 0 : expression_tokens + 1;
        require(++tokens <= MAX_TOKENS, where, "the program has more than 32,000,000 tokens");
        require(expression_tokens <= MAX_EXPRESSION_TOKENS, where, "the expression has more than 50,000 tokens");
        const clang::Scope *scope = sema.getCurScope();
        require(stack_used() <= MAX_PARSER_STACK && (!scope || scope->getDepth() <= MAX_SCOPES), where,
                "the program nests too deeply");
        count_operators(token);
        measure_new_types(where);
    }

    bool count(const clang::Token &token) {
        count_step(token.getLocation(), token.isAnnotation() ? 0 : token.getLength());
        if (preprocessor.getTokenCount() == last_token) return false;
        last_token = preprocessor.getTokenCount();
        steps_since_token = 0;
        count_parsed(token);
        return true;
    }

    // ---- Control flow. LLVM's time grows with the square of its depth, and with the cube for loops. ----

    struct Depth {
        const clang::Stmt *statement;
        unsigned nesting, loops, chain;
    };

    static Depth depth_of(const clang::Stmt *child, Depth parent) {
        using namespace clang;
        const auto *branch = llvm::dyn_cast<IfStmt>(parent.statement);
        const auto *operation = llvm::dyn_cast<BinaryOperator>(parent.statement);
        bool is_loop = llvm::isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(parent.statement);
        bool is_link = (branch && child == branch->getElse()) || (operation && operation->isLogicalOp());
        bool is_nested =
            !is_link && (is_loop || llvm::isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(parent.statement));
        return {child, parent.nesting + is_nested, parent.loops + is_loop, parent.chain + is_link};
    }

    void measure_body(const clang::Stmt *body) const {
        for (std::vector<Depth> pending = {{body}}; !pending.empty();) {
            Depth depth = pending.back();
            pending.pop_back();
            const char *reason = depth.nesting > MAX_NESTING ? "control flow nests more than 2,048 deep"
                                 : depth.loops > MAX_LOOPS   ? "loops nest more than 128 deep"
                                 : depth.chain > MAX_CHAIN   ? "a chain of conditions has more than 5,000 links"
                                                             : nullptr;
            if (reason) refuse(depth.statement->getBeginLoc(), reason);
            for (const clang::Stmt *child : depth.statement->children())
                if (child) pending.push_back(depth_of(child, depth));
        }
    }

    // ---- Types, each of which can be twice as long as the one before when it is written out ----

    struct Extent {
        size_t size = 0, depth = 0;
    };
    llvm::DenseMap<const clang::Type *, Extent> extents;
    size_t measured_types = 0;

    void add_part(Extent &whole, clang::QualType part) const {
        Extent extent = extents.lookup_or(part.getTypePtrOrNull(), {1, 1});
        whole = {whole.size + extent.size, std::max(whole.depth, extent.depth)};
    }

    void add_arguments(Extent &whole, llvm::ArrayRef<clang::TemplateArgument> arguments) const {
        for (const clang::TemplateArgument &argument : arguments) {
            if (argument.getKind() == clang::TemplateArgument::Pack) add_arguments(whole, argument.pack_elements());
            if (argument.getKind() == clang::TemplateArgument::Type) add_part(whole, argument.getAsType());
        }
    }

    // A class's name holds the arguments of the templates around it too.
    void add_scopes(Extent &whole, const clang::DeclContext *scope) const {
        for (; scope; scope = scope->getParent()) {
            if (const auto *instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(scope))
                add_arguments(whole, instance->getTemplateArgs().asArray());
            const auto *function = llvm::dyn_cast<clang::FunctionDecl>(scope);
            if (function && function->getTemplateSpecializationArgs())
                add_arguments(whole, function->getTemplateSpecializationArgs()->asArray());
        }
    }

    // Clang makes a type after its parts.
    Extent extent_of(const clang::Type *type) const {
        using namespace clang;
        Extent parts;
        if (QualType meaning = type->getLocallyUnqualifiedSingleStepDesugaredType(); meaning.getTypePtr() != type) {
            add_part(parts, meaning);
            return {parts.size, parts.depth + 1};
        }
        if (const auto *tag = llvm::dyn_cast<TagType>(type)) add_scopes(parts, tag->getDecl());
        if (const auto *id = llvm::dyn_cast<TemplateSpecializationType>(type))
            add_arguments(parts, id->template_arguments());
        if (const auto *array = llvm::dyn_cast<ArrayType>(type)) add_part(parts, array->getElementType());
        if (!type->getPointeeType().isNull()) add_part(parts, type->getPointeeType());
        if (const auto *name = llvm::dyn_cast<DependentNameType>(type))
            if (name->getQualifier().getKind() == NestedNameSpecifier::Kind::Type)
                add_part(parts, {name->getQualifier().getAsType(), 0});
        if (const auto *function = llvm::dyn_cast<FunctionProtoType>(type)) {
            add_part(parts, function->getReturnType());
            for (QualType parameter : function->param_types()) add_part(parts, parameter);
        }
        return {parts.size + 1, parts.depth + 1};
    }

    void measure_new_types(Location where) {
        for (const auto &types = sema.Context.getTypes(); measured_types < types.size(); measured_types++) {
            Extent extent = extent_of(types[measured_types]);
            require(extent.size <= MAX_TYPE_SIZE, where, "a type names more than 100,000 types when it is written out");
            require(extent.depth <= MAX_TYPE_DEPTH, where, "types nest more than 10,000 deep");
            extents[types[measured_types]] = extent;
        }
    }

    // ---- Members, which double in the same way. An array counts as one of its elements. ----

    llvm::DenseMap<const clang::TagDecl *, Extent> members; // of each struct, with those of its members

    void add_member(Extent &whole, clang::QualType type) const {
        const clang::TagDecl *tag = type->getBaseElementTypeUnsafe()->getAsTagDecl();
        Extent extent = tag ? members.lookup(tag->getCanonicalDecl()) : Extent{};
        whole = {whole.size + extent.size + 1, std::max(whole.depth, extent.depth + 1)};
    }

    void CompletedTagDefinition(const clang::TagDecl *tag) override {
        misuse_mend_fields(*tag);
        Extent extent;
        if (auto *record = llvm::dyn_cast<clang::RecordDecl>(tag))
            for (const clang::FieldDecl *field : record->fields()) add_member(extent, field->getType());
        if (auto *derived = llvm::dyn_cast<clang::CXXRecordDecl>(tag))
            for (const clang::CXXBaseSpecifier &base : derived->bases()) add_member(extent, base.getType());
        members[tag->getCanonicalDecl()] = extent;
        require(extent.size <= MAX_MEMBERS, tag->getLocation(),
                "the type has more than 250,000 members, with those of its members");
        require(extent.depth <= MAX_NESTING, tag->getLocation(), "members nest more than 2,048 deep");
    }

    // ---- Templates and default values, each of which can double the work of the one before ----

    size_t instances = 0, substitutions = 0, template_bytes = 0, bytes_before = 0;

    void count_instance(const clang::Decl *pattern) {
        require(++instances <= MAX_INSTANCES, pattern->getLocation(), "templates have more than 100,000 instances");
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

    // Each has to be searched for the variables that it captures.
    size_t open_lambdas() const {
        size_t count = 0;
        for (const clang::DeclContext *scope = sema.CurContext; scope; scope = scope->getParent())
            count += clang::isLambdaCallOperator(scope);
        return count;
    }

    // Called at both ends of each substitution of arguments. The syntax tree's growth tells how large those are.
    void count_substitution(const clang::Sema::CodeSynthesisContext &work, bool is_start) {
        using Work = clang::Sema::CodeSynthesisContext;
        if (work.Kind == Work::Memoization) return;
        Location where = work.PointOfInstantiation;
        size_t bytes = sema.Context.getAllocator().getBytesAllocated();
        if (!is_start || !sema.CodeSynthesisContexts.empty()) template_bytes += bytes - bytes_before;
        bytes_before = bytes;
        if (is_start) substitutions += 1 + open_lambdas();
        require(substitutions <= MAX_SUBSTITUTIONS, where, "templates take more than 1,000,000 substitutions");
        require(template_bytes <= MAX_TEMPLATE_BYTES, where, "templates take more than 256 MiB");
        measure_new_types(where);
    }

    // Each use of a default value repeats those that it uses itself.
    void measure_default(const clang::Expr *use) const {
        size_t defaults = 0;
        for (std::vector<const clang::Stmt *> pending = {use}; !pending.empty();) {
            const clang::Stmt *node = pending.back();
            pending.pop_back();
            if (!node) continue;
            defaults += llvm::isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr>(node);
            require(defaults <= MAX_DEFAULTS + 1, use->getExprLoc(), "the default value uses more than 512 others");
            if (auto *argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(node)) pending.push_back(argument->getExpr());
            if (auto *member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(node)) pending.push_back(member->getExpr());
            llvm::append_range(pending, node->children());
        }
    }
};

struct Substitutions : clang::TemplateInstantiationCallback {
    using Work = clang::Sema::CodeSynthesisContext;

    void initialize(const clang::Sema &) override {}
    void finalize(const clang::Sema &) override {}
    void atTemplateBegin(const clang::Sema &, const Work &work) override { current->count_substitution(work, true); }
    void atTemplateEnd(const clang::Sema &, const Work &work) override { current->count_substitution(work, false); }
};

} // namespace

void limits_watch(clang::CompilerInstance &compiler, Refusal refuse) {
    auto limits = std::make_unique<Limits>(compiler.getSema(), std::move(refuse));
    current = limits.get();
    compiler.getASTContext().setASTMutationListener(current);
    compiler.getPreprocessor().addPPCallbacks(std::move(limits));
    compiler.getSema().TemplateInstCallbacks.push_back(std::make_unique<Substitutions>());
}

bool limits_count(const clang::Token &token) { return current->count(token); }

// In C, the parser would try for ever to make a type's name of `::`.
void clang_limit_annotation(const void *parser) {
    const clang::Token &token = static_cast<const clang::Parser *>(parser)->getCurToken();
    current->require(current->sema.getLangOpts().CPlusPlus || token.isNot(clang::tok::coloncolon), token.getLocation(),
                     "'::' needs C++ for OpenCL");
}

void clang_limit_body(const void *statement) {
    if (statement) current->measure_body(static_cast<const clang::Stmt *>(statement));
}

void *clang_limit_default(void *use) {
    current->measure_default(static_cast<const clang::Expr *>(use));
    return use;
}

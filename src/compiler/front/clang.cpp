// Runs Clang's front end on files in memory, and returns the LLVM module that it generates.
//
// Both devices use the nvptx64 target: it passes every argument as it was declared, and accepts PTX's asm constraints.
#include "compiler/front/clang.h"

#include "compiler/front/limits.h"

#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

#define HEADER_FOLDER "/<weft>"

// Clang's own opencl-c-base.h, with a terminator.
extern "C" __attribute__((visibility("hidden"))) const char weft_base_header[];
__asm__(".pushsection .rodata\n"
        "weft_base_header:\n"
        ".incbin \"" CLANG_BASE_HEADER "\"\n"
        ".byte 0\n"
        ".popsection");

namespace {

// clang-format off
const char *const FIXED_ARGUMENTS[] = {
    "-triple", "nvptx64-nvidia-nvcl",
    "-x", "cl",
    "-finclude-default-header", "-fdeclare-opencl-builtins",
    "-nostdsysteminc", "-nobuiltininc", "-internal-isystem", HEADER_FOLDER,
    "-O2", "-disable-llvm-passes",
    "-faddress-space-map-mangling=no", // keeps `constant` and `global` overloads apart
    "-disable-pragma-debug-crash",
};
// clang-format on

// Puts `constant` data in the global address space, since a `constant` argument is a buffer like any other.
// It derives from TargetInfo only to be allowed to name the protected map.
struct Dialect : clang::TargetInfo {
    static void apply(clang::TargetInfo &target, clang::LangASMap &map) {
        llvm::copy(target.getAddressSpaceMap(), map);
        map[unsigned(clang::LangAS::opencl_constant)] = map[unsigned(clang::LangAS::opencl_global)];
        target.*(&Dialect::AddrSpaceMap) = &map;
    }
};

// Lets a program have a function or variable of its own with the name of a built-in that only an extension or an
// optional feature brings. Clang declares a built-in when a name is first looked up and not found, so this keeps it
// from doing so until the program's declaration is in place. An `overloadable` function joins the built-ins instead.
struct OwnNames {
    clang::LangOptions &language;
    int depth = 0;
    bool is_overloadable = false;
    const clang::IdentifierInfo *declared = nullptr;

    static bool is_optional(llvm::StringRef name) {
        return name.contains("sub_group") || name.starts_with("work_group_") || name.starts_with("bitfield_") ||
               name.starts_with("dot_") || name == "bit_reverse";
    }

    void operator()(const clang::Token &token) {
        using namespace clang::tok;
        if (declared && declared->getFETokenInfo()) declared = nullptr;
        depth += token.isOneOf(l_brace, l_paren) - token.isOneOf(r_brace, r_paren);
        if (token.isOneOf(semi, r_brace)) is_overloadable = false;
        if (token.is(identifier) && !language.CPlusPlus) {
            llvm::StringRef name = token.getIdentifierInfo()->getName();
            is_overloadable |= name.trim('_') == "overloadable";
            if (depth == 0 && !is_overloadable && is_optional(name)) declared = token.getIdentifierInfo();
        }
        language.DeclareOpenCLBuiltins = !declared;
    }
};

void note(const clang_input &input, const char *path) {
    if (input.note) input.note(input.note_data, path);
}

// The real files, of which the caller hears.
struct WatchedFiles : llvm::vfs::ProxyFileSystem {
    static constexpr size_t MAX_FILE_SIZE = 64 << 20;
    const clang_input &input;

    explicit WatchedFiles(const clang_input &watcher)
        : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem()), input(watcher) {}

    llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
        note(input, path.str().c_str());
        return ProxyFileSystem::status(path);
    }

    bool exists(const llvm::Twine &path) override { return bool(status(path)); }

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine &path) override {
        // A device may have no end.
        auto found = status(path);
        if (found && found->getType() == llvm::sys::fs::file_type::character_file && path.str() != "/dev/null")
            return std::errc::not_supported;
        if (found && found->getSize() > MAX_FILE_SIZE) return std::errc::file_too_large;
        return ProxyFileSystem::openFileForRead(path);
    }
};

struct WatchedClock : clang::PPCallbacks {
    const clang_input &input;

    explicit WatchedClock(const clang_input &watcher) : input(watcher) {}

    void MacroExpands(const clang::Token &token, const clang::MacroDefinition &, clang::SourceRange,
                      const clang::MacroArgs *) override {
        llvm::StringRef name = token.getIdentifierInfo()->getName();
        if (name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__") note(input, nullptr);
    }
};

// Clang warns of a pragma for an extension that it does not know, that needs no pragma, or that it does not expect in
// this version of the language. The warning would be at the name, so it is switched off for that one token.
struct QuietPragmas : clang::PPCallbacks {
    using Location = clang::SourceLocation;
    llvm::ArrayRef<const char *> extensions;
    clang::DiagnosticsEngine &diagnostics;

    QuietPragmas(const clang_input &input, clang::DiagnosticsEngine &engine)
        : extensions(input.extensions, input.extension_count), diagnostics(engine) {}

    void PragmaOpenCLExtension(Location where, const clang::IdentifierInfo *name, Location after, unsigned) override {
        if (!llvm::is_contained(extensions, name->getName())) return;
        diagnostics.pushMappings(where);
        diagnostics.setSeverity(clang::diag::warn_pragma_unknown_extension, clang::diag::Severity::Ignored, where);
        diagnostics.setSeverity(clang::diag::warn_pragma_unsupported_extension, clang::diag::Severity::Ignored, where);
        diagnostics.popMappings(after);
    }
};

// Shows the program's own text to a watcher.
struct WatchedText : clang::PPCallbacks {
    using Location = clang::SourceLocation;
    using Kind = decltype(clang_piece::kind);

    const clang_watcher *watcher;
    const clang::Preprocessor &preprocessor;
    const clang::SourceManager &sources = preprocessor.getSourceManager();

    WatchedText(const clang_watcher *to, const clang::Preprocessor &from) : watcher(to), preprocessor(from) {}

    void show(Kind kind, Location where, llvm::StringRef text, bool is_declared = false) const {
        if (!watcher || sources.isInSystemHeader(where) || sources.isInSystemMacro(where)) return;
        clang::PresumedLoc at = sources.getPresumedLoc(sources.getFileLoc(where));
        if (at.isInvalid()) return;
        clang_piece piece = {kind,         text.data(),   text.size(), is_declared, at.getFilename(),
                             at.getLine(), at.getColumn()};
        watcher->see(watcher->data, &piece);
    }

    void show_token(Kind kind, const clang::Token &token) const {
        if (!watcher || token.isAnnotation()) return;
        const char *punctuator = clang::tok::getPunctuatorSpelling(token.getKind());
        if (const clang::IdentifierInfo *name = token.getIdentifierInfo())
            show(kind, token.getLocation(), name->getName(), name->getFETokenInfo());
        else
            show(kind, token.getLocation(), punctuator ? punctuator : "");
    }

    void If(Location where, clang::SourceRange condition, ConditionValueKind) override {
        if (!watcher) return;
        auto range = sources.getExpansionRange(condition);
        show(clang_piece::PIECE_CONDITION, where,
             clang::Lexer::getSourceText(range, sources, preprocessor.getLangOpts()));
    }

    void Elif(Location where, clang::SourceRange condition, ConditionValueKind value, Location) override {
        if (value != CVK_NotEvaluated) If(where, condition, value);
    }

    void Ifdef(Location, const clang::Token &name, const clang::MacroDefinition &) override {
        show_token(clang_piece::PIECE_CONDITION, name);
    }

    void Ifndef(Location where, const clang::Token &name, const clang::MacroDefinition &definition) override {
        Ifdef(where, name, definition);
    }

    void PragmaDirective(Location where, clang::PragmaIntroducerKind) override {
        const char *text = sources.getCharacterData(where);
        show(clang_piece::PIECE_PRAGMA, where, {text, strcspn(text, "\r\n")});
    }

    void PragmaOpenCLExtension(Location where, const clang::IdentifierInfo *name, Location, unsigned state) override {
        constexpr unsigned ENABLE = 1; // Clang's enumeration is private
        if (state == ENABLE) show(clang_piece::PIECE_EXTENSION, where, name->getName());
    }
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system(const clang_input &input) {
    auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    auto overlay =
        llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::makeIntrusiveRefCnt<WatchedFiles>(input));
    overlay->pushOverlay(memory);
    memory->addFile(HEADER_FOLDER "/opencl-c-base.h", 0, llvm::MemoryBuffer::getMemBuffer(weft_base_header));
    for (const clang_file &file : llvm::ArrayRef(input.files, input.file_count))
        memory->addFile(file.path, 0, llvm::MemoryBuffer::getMemBufferCopy({file.text, file.length}));
    return overlay;
}

bool read_arguments(clang::CompilerInvocation &invocation, const clang_input &input, llvm::raw_ostream &log) {
    std::vector<const char *> arguments(std::begin(FIXED_ARGUMENTS), std::end(FIXED_ARGUMENTS));
    arguments.insert(arguments.end(), input.arguments, input.arguments + input.argument_count);
    clang::DiagnosticOptions options;
    clang::TextDiagnosticPrinter printer(log, options);
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options, &printer, false);
    return clang::CompilerInvocation::CreateFromArgs(invocation, arguments, diagnostics);
}

std::unique_ptr<llvm::Module> compile(llvm::LLVMContext &context, const clang_input &input, llvm::raw_ostream &log) {
    clang::LangASMap address_spaces;
    clang::CompilerInstance compiler;
    if (!read_arguments(compiler.getInvocation(), input, log)) return nullptr;
    compiler.setVirtualFileSystem(file_system(input));
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, compiler.getDiagnosticOpts()));
    if (!compiler.createTarget()) return nullptr;
    Dialect::apply(compiler.getTarget(), address_spaces);

    clang::EmitLLVMOnlyAction action(&context);
    if (!action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs.back())) return nullptr;
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    preprocessor.addPPCallbacks(std::make_unique<WatchedClock>(input));
    preprocessor.addPPCallbacks(std::make_unique<QuietPragmas>(input, compiler.getDiagnostics()));
    WatchedText text(input.watcher, preprocessor);
    preprocessor.addPPCallbacks(std::make_unique<WatchedText>(text));
    auto *limits = new Limits(preprocessor);
    preprocessor.addPPCallbacks(std::unique_ptr<Limits>(limits));
    compiler.getASTContext().setASTMutationListener(limits);
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher(
        [&text, limits, names = OwnNames{compiler.getLangOpts()}](const clang::Token &token) mutable {
            if (!limits->count(token)) return;
            names(token);
            text.show_token(clang_piece::PIECE_TOKEN, token);
        });
    llvm::consumeError(action.Execute()); // a failure has been reported as a diagnostic too
    action.EndSourceFile();
    return compiler.getDiagnostics().hasErrorOccurred() ? nullptr : action.takeModule();
}

} // namespace

LLVMModuleRef clang_compile(LLVMContextRef context, const clang_input *input) {
    std::string diagnostics;
    llvm::raw_string_ostream log(diagnostics);
    std::unique_ptr<llvm::Module> module = compile(*llvm::unwrap(context), *input, log);
    if (!diagnostics.empty()) input->log(input->log_data, diagnostics.data(), diagnostics.size());
    return llvm::wrap(module.release());
}

// clang, from its static libraries: the driver plans one compilation, which then runs in this
// process. INSTALLED_CLANG is the program beside which the driver finds its headers.
#include <clang/Basic/DiagnosticOptions.h>
#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/FrontendTool/Utils.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

int main(int count, const char **arguments) {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
    llvm::InitializeAllAsmParsers();
    clang::DiagnosticOptions options;
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), options,
                                         new clang::TextDiagnosticPrinter(llvm::errs(), options));
    clang::driver::Driver driver(INSTALLED_CLANG, llvm::sys::getDefaultTargetTriple(), diagnostics);
    auto *compilation = driver.BuildCompilation(llvm::ArrayRef(arguments, count));
    if (!compilation || diagnostics.hasErrorOccurred())
        return 1;
    for (const auto &job : compilation->getJobs()) {
        auto *compiler = new clang::CompilerInstance;
        auto flags = llvm::ArrayRef(job.getArguments()).drop_front();
        if (!clang::CompilerInvocation::CreateFromArgs(compiler->getInvocation(), flags, diagnostics))
            return 1;
        compiler->createVirtualFileSystem();
        compiler->createDiagnostics();
        if (!clang::ExecuteCompilerInvocation(compiler))
            return 1;
    }
    return 0;
}

//! Prints the GUID under which LLVM looks up each symbol.

fn main() {
    for symbol in std::env::args().skip(1) {
        let name = pgokit_symbol::canonical_name(symbol.as_bytes());
        println!("{}\t{symbol}", pgokit_symbol::guid(name));
    }
}

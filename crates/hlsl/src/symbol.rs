//! Interned text: names, and the spellings of literals.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether the word can never be a name.
    pub fn is_keyword(self) -> bool {
        self > word::EMPTY && self <= word::WHILE
    }

    /// Whether the word is one of C++'s that HLSL sets aside without giving it a meaning.
    pub fn is_reserved(self) -> bool {
        self >= word::CATCH && self <= word::VIRTUAL
    }
}

macro_rules! words {
    ($($name:ident $text:literal)*) => {
        /// The words that the compiler knows, whose symbols are the same in every compile.
        pub mod word {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Order { $($name),* }
            $(pub const $name: super::Symbol = super::Symbol(Order::$name as u32);)*
        }
        const WORDS: &[(Symbol, &str)] = &[$((word::$name, $text)),*];
    };
}

words! {
    EMPTY ""

    CATCH "catch" CHAR "char" CONST_CAST "const_cast" DELETE "delete" DYNAMIC_CAST "dynamic_cast" EXPLICIT "explicit"
    FRIEND "friend" GOTO "goto" LONG "long" MUTABLE "mutable" NEW "new" PRIVATE "private" PROTECTED "protected"
    PUBLIC "public" REINTERPRET_CAST "reinterpret_cast" SHORT "short" THROW "throw" TRY "try" UNION "union"
    VIRTUAL "virtual"

    AUTO "auto" BREAK "break" CASE "case" CBUFFER "cbuffer" CENTROID "centroid" CLASS "class"
    COLUMN_MAJOR "column_major" CONST "const" CONTINUE "continue" DEFAULT "default" DISCARD "discard" DO "do"
    ELSE "else" ENUM "enum" EXPORT "export" EXTERN "extern" FALSE "false" FOR "for" GROUPSHARED "groupshared" IF "if"
    IN "in" INLINE "inline" INOUT "inout" INTERFACE "interface" LINE_ADJ "lineadj" LINEAR "linear"
    NAMESPACE "namespace" NO_INTERPOLATION "nointerpolation" NO_PERSPECTIVE "noperspective" OPERATOR "operator"
    OUT "out" PACK_OFFSET "packoffset" REGISTER "register" RETURN "return" ROW_MAJOR "row_major"
    SAMPLER_STATE "sampler_state" SIGNED "signed" SIZEOF "sizeof" SNORM "snorm" STATIC "static"
    C_STATIC_ASSERT "_Static_assert" STATIC_CAST "static_cast" STRUCT "struct" SWITCH "switch" TBUFFER "tbuffer"
    TEMPLATE "template" THIS "this" TRIANGLE_ADJ "triangleadj" TRUE "true" TYPEDEF "typedef" TYPENAME "typename"
    UNIFORM "uniform" UNORM "unorm" UNSIGNED "unsigned" USING "using" VOLATILE "volatile" WHILE "while"

    CENTER "center" CONSTEXPR "constexpr" DECLTYPE "decltype" GNU_DECLTYPE "__decltype"
    GLOBALLY_COHERENT "globallycoherent" INDICES "indices" INT "int" LINE "line" PAYLOAD "payload" POINT "point"
    PRECISE "precise" PRIMITIVES "primitives" REORDER_COHERENT "reordercoherent" SAMPLE "sample" SHARED "shared"
    STATIC_ASSERT "static_assert" TECHNIQUE "technique" TECHNIQUE_10 "technique10" TECHNIQUE_11 "technique11"
    TRIANGLE "triangle" VERTICES "vertices" VK "vk" MIPS "mips" READ "read" WRITE "write"

    DEFINE "define" DEFINED "defined" ELIF "elif" ENDIF "endif" ERROR "error" IFDEF "ifdef" IFNDEF "ifndef"
    INCLUDE "include" PRAGMA "pragma" UNDEF "undef" WARNING "warning" VA_ARGS "__VA_ARGS__"
}

#[derive(Debug)]
pub struct Interner {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// With part of each hash, so that growing and most comparisons leave the text alone.
    table: HashTable<(u32, Symbol)>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut interner =
            Interner { text: String::with_capacity(4096), bounds: vec![0], table: HashTable::with_capacity(400) };
        for &(symbol, text) in WORDS {
            let interned = interner.intern(text);
            debug_assert_eq!(interned, symbol);
        }
        interner
    }
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        let mut hasher = FxHasher::default();
        hasher.write(text.as_bytes());
        let hash = hasher.finish() as u32;
        let same = |&(other, symbol): &(u32, Symbol)| other == hash && self.bytes(symbol) == text.as_bytes();
        match self.table.find(spread(hash), same) {
            Some(entry) => entry.1,
            None => self.add(text, hash),
        }
    }

    #[inline(never)]
    fn add(&mut self, text: &str, hash: u32) -> Symbol {
        let symbol = Symbol(self.len() as u32);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        self.table.insert_unique(spread(hash), (hash, symbol), |entry| spread(entry.0));
        symbol
    }

    fn range(&self, symbol: Symbol) -> std::ops::Range<usize> {
        self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize
    }

    fn bytes(&self, symbol: Symbol) -> &[u8] {
        &self.text.as_bytes()[self.range(symbol)]
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }
}

/// The table reads both the top and the bottom of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl std::ops::Index<Symbol> for Interner {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.text[self.range(symbol)]
    }
}

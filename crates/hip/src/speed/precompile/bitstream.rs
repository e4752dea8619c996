//! Walks LLVM's bitstream container, in which clang writes a precompiled header. `None` means damaged or unforeseen.

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;

pub enum Entry<'a> {
    Block {
        id: u64,
        inside: Block<'a>,
    },
    /// A record with no abbreviation. The others are passed over.
    Record {
        code_at_bit: usize,
        code: u64,
        values: Vec<u64>,
    },
}

#[derive(Clone, Copy)]
enum Operand {
    Literal,
    Fixed(usize),
    Variable(usize),
    Array,
    Blob,
}

/// The entries of one block. It must not rely on abbreviations from the stream's `BLOCKINFO`.
pub struct Block<'a> {
    bytes: &'a [u8],
    bit: usize,
    id_width: usize,
    abbreviations: Vec<Vec<Operand>>,
}

impl<'a> Block<'a> {
    /// The top level, which follows four bytes of magic.
    pub fn of_file(bytes: &'a [u8]) -> Block<'a> {
        Block { bytes, bit: 32, id_width: 2, abbreviations: Vec::new() }
    }

    fn fixed(&mut self, width: usize) -> Option<u64> {
        let bytes = self.bytes.get(self.bit / 8..(self.bit + width).div_ceil(8)).filter(|_| width <= 32)?;
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) >> (self.bit % 8);
        self.bit += width;
        Some(word & ((1 << width) - 1))
    }

    /// The top bit of each chunk says that another follows.
    fn variable(&mut self, width: usize) -> Option<u64> {
        let (mut value, more) = (0, 1 << (2..=32).contains(&width).then(|| width - 1)?);
        for shift in (0..64).step_by(width - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }

    fn skip_words(&mut self, count: u64) -> Option<()> {
        self.bit = self.bit.next_multiple_of(32).checked_add(usize::try_from(count).ok()?.checked_mul(32)?)?;
        (self.bit / 8 <= self.bytes.len()).then_some(())
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(|_| Operand::Literal);
        }
        Some(match self.fixed(3)? {
            1 => Operand::Fixed(self.variable(5)? as usize),
            2 => Operand::Variable(self.variable(5)? as usize),
            3 => Operand::Array,
            4 => Operand::Fixed(6),
            5 => Operand::Blob,
            _ => return None,
        })
    }

    fn skip(&mut self, operands: &[Operand]) -> Option<()> {
        for (index, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Literal => {}
                Operand::Fixed(width) => _ = self.fixed(width)?,
                Operand::Variable(width) => _ = self.variable(width)?,
                Operand::Array => return (0..self.variable(6)?).try_for_each(|_| self.skip(&operands[index + 1..])),
                Operand::Blob => {
                    let length = self.variable(6)?;
                    self.skip_words(length.div_ceil(4))?;
                }
            }
        }
        Some(())
    }
}

impl<'a> Iterator for Block<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        loop {
            match self.fixed(self.id_width)? {
                END_BLOCK => return None,
                ENTER_BLOCK => {
                    let (id, id_width) = (self.variable(8)?, self.variable(4)? as usize);
                    self.skip_words(0)?;
                    let length = self.fixed(32)?;
                    let inside = Block { bit: self.bit, id_width, ..Block::of_file(self.bytes) };
                    return self.skip_words(length).map(|()| Entry::Block { id, inside });
                }
                DEFINE_ABBREVIATION => {
                    let operands = (0..self.variable(5)?).map(|_| self.operand()).collect::<Option<_>>()?;
                    self.abbreviations.push(operands);
                }
                PLAIN_RECORD => {
                    let (code_at_bit, code) = (self.bit, self.variable(6)?);
                    let values = (0..self.variable(6)?).map(|_| self.variable(6)).collect::<Option<_>>()?;
                    return Some(Entry::Record { code_at_bit, code, values });
                }
                id => self.skip(&self.abbreviations.get((id - PLAIN_RECORD - 1) as usize)?.clone())?,
            }
        }
    }
}

//! What an object's DWARF says of its code, in a form that does not depend on how the entries are laid out.

use anyhow::{Context, Result};
use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, Reader as _, UnitOffset, constants as dw};
use object::{Object, ObjectSection};

#[derive(Debug, Default)]
struct Relocations(object::read::RelocationMap);

impl gimli::Relocate for &Relocations {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.0.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        Ok(self.0.relocate(offset as u64, value as u64) as usize)
    }
}

type Reader<'a> = gimli::RelocateReader<EndianSlice<'a, LittleEndian>, &'a Relocations>;

/// Sorted. There is one for each row of the line table, and for each function, inlined call, parameter and variable
/// that has a place in the code or data, or is inside one that has.
pub fn facts(object: &[u8]) -> Result<Vec<String>> {
    let file = object::File::parse(object)?;
    let sections = gimli::DwarfSections::load(|id| match file.section_by_name(id.name()) {
        Some(section) => anyhow::Ok((section.data()?, Relocations(section.relocation_map()?))),
        None => Ok(Default::default()),
    })?;
    let dwarf = sections.borrow(|(data, relocations)| Reader::new(EndianSlice::new(data, LittleEndian), relocations));
    let (mut facts, mut headers) = (Vec::new(), dwarf.units());
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let unit = Unit(unit.unit_ref(&dwarf));
        unit.add_lines(&mut facts)?;
        unit.add_entries(&mut facts)?;
    }
    facts.sort_unstable();
    Ok(facts)
}

struct Unit<'u, 'a>(gimli::UnitRef<'u, Reader<'a>>);

impl<'a> Unit<'_, 'a> {
    fn add_lines(&self, facts: &mut Vec<String>) -> Result<()> {
        let mut rows = self.0.line_program.clone().context("a unit has no line table")?.rows();
        while let Some((_, row)) = rows.next_row()? {
            let place = (self.file(row.file_index())?, row.line(), row.column(), row.is_stmt());
            facts.push(format!("line {place:?} at {}", row.address()));
        }
        Ok(())
    }

    fn add_entries(&self, facts: &mut Vec<String>) -> Result<()> {
        // The name of the function whose code each enclosing entry is in, if any.
        let (mut entries, mut enclosing) = (self.0.entries(), Vec::<Option<String>>::new());
        while let Some(entry) = entries.next_dfs()? {
            enclosing.truncate(entry.depth() as usize);
            let outer = enclosing.last().cloned().flatten();
            let (mut ranges, mut addresses) = (self.0.die_ranges(entry)?, Vec::new());
            while let Some(range) = ranges.next()? {
                addresses.push(range.begin..range.end);
            }
            let has_value = entry.has_attr(dw::DW_AT_location) || entry.has_attr(dw::DW_AT_const_value);
            let (is_code, is_data) = match entry.tag() {
                dw::DW_TAG_subprogram | dw::DW_TAG_inlined_subroutine => (!addresses.is_empty(), false),
                dw::DW_TAG_variable | dw::DW_TAG_formal_parameter => (false, outer.is_some() || has_value),
                _ => (false, false),
            };
            let mut inner = outer.clone().filter(|_| entry.tag() == dw::DW_TAG_lexical_block);
            if is_code || is_data {
                let describe = |name| self.describe(entry.offset(), name);
                let name = describe(dw::DW_AT_linkage_name)? + &describe(dw::DW_AT_name)?;
                let more = [
                    dw::DW_AT_type,
                    dw::DW_AT_decl_file,
                    dw::DW_AT_decl_line,
                    dw::DW_AT_call_file,
                    dw::DW_AT_call_line,
                ];
                let more = more.into_iter().map(describe).collect::<Result<Vec<_>>>()?;
                facts.push(format!("{} {name} {more:?} in {outer:?} at {addresses:?} {has_value}", entry.tag()));
                inner = is_code.then_some(name);
            }
            enclosing.push(inner);
        }
        Ok(())
    }

    /// An attribute of an entry, or of the declaration that it completes. Empty if there is none.
    fn describe(&self, offset: UnitOffset, name: DwAt) -> Result<String> {
        let entry = self.0.entry(offset)?;
        let Some(value) = entry.attr_value(name) else {
            return match entry.attr_value(dw::DW_AT_abstract_origin).or(entry.attr_value(dw::DW_AT_specification)) {
                Some(AttributeValue::UnitRef(declaration)) => self.describe(declaration, name),
                _ => Ok(String::new()),
            };
        };
        Ok(match value {
            AttributeValue::UnitRef(kind) => {
                let (tag, name) = (self.0.entry(kind)?.tag(), self.describe(kind, dw::DW_AT_name)?);
                format!("{tag} {name} {}", self.describe(kind, dw::DW_AT_type)?)
            }
            AttributeValue::FileIndex(index) => self.file(index)?,
            value => value.udata_value().map_or_else(|| self.text(value), |number| Ok(number.to_string()))?,
        })
    }

    fn file(&self, index: u64) -> Result<String> {
        let header = self.0.line_program.as_ref().context("a unit has no line table")?.header();
        let file = header.file(index).context("a file is not in the line table")?;
        let folder = file.directory(header).map(|folder| self.text(folder)).transpose()?;
        Ok(format!("{}/{}", folder.unwrap_or_default(), self.text(file.path_name())?))
    }

    fn text(&self, value: AttributeValue<Reader<'a>>) -> Result<String> {
        Ok(self.0.attr_string(value)?.to_string_lossy()?.into_owned())
    }
}

//! Reads the files of Word, Excel and PowerPoint.

mod biff;
mod chart;
mod drawing;
pub mod excel;
mod math;
mod numbering;
mod rich_cells;
mod shown;
pub mod slides;
mod styles;
pub mod word;
mod xml_sheets;

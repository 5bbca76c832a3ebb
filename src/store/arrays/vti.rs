//! One field as VTK's image data, which ParaView opens.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::domain::Field;
use crate::spec::Spec;
use crate::store::Row;

/// Each species is an array of point data, at the centres of the mesh's cells and in the run's units.
pub(crate) fn vti(spec: &Spec, row: &Row, field: &Field) -> String {
    let (dx, precision) = (row.numerics.grid.dx(), row.numerics.precision);
    let extent = field.mesh.sides().map(|len| format!("0 {}", len - 1)).join(" ");
    let array = |(name, values): (&String, &[f64])| {
        let bytes: Vec<u8> = bytemuck::pod_collect_to_vec(&precision.encode(values));
        let data =
            BASE64_STANDARD.encode([&(bytes.len() as u64).to_le_bytes()[..], &bytes].concat());
        format!(
            r#"<DataArray type="Float{precision}" Name="{name}" format="binary">{data}</DataArray>"#
        )
    };
    let arrays: Vec<_> = spec.model.species.iter().zip(field.each_species()).map(array).collect();
    let (arrays, watched, first) = (arrays.join("\n"), &spec.model.species[spec.watched], dx / 2.0);
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<VTKFile type="ImageData" version="1.0" byte_order="LittleEndian" header_type="UInt64">
<ImageData WholeExtent="{extent}" Origin="{first} {first} {first}" Spacing="{dx} {dx} {dx}">
<Piece Extent="{extent}">
<PointData Scalars="{watched}">
{arrays}
</PointData>
</Piece>
</ImageData>
</VTKFile>
"#
    )
}

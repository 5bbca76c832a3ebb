// Completes stream.wgsl: lanes exchange their end points through workgroup memory. That needs no
// subgroups, and suits hardware whose shuffles are slow. An end point is written one turn before it
// is read, so this supports only the 5-point stencil, whose sides do not depend on the row below.

// Each stage's west and east end points, double-buffered between even and odd turns.
var<workgroup> posted: array<array<array<array<Point, LANES * TEAMS>, 2>, STAGES>, 2>;

fn exchange(turn: u32, stage: u32, own: Ends, below: Row) -> Ends {
    let threads = team * LANES + vec3u(lane - 1u, lane, lane + 1u) % LANES;
    let ends = Ends(
        posted[(turn + 1u) % 2u][stage][1][threads[0]],
        posted[(turn + 1u) % 2u][stage][0][threads[2]],
    );
    posted[turn % 2u][stage][0][threads[1]] = below[0];
    posted[turn % 2u][stage][1][threads[1]] = below[POINTS - 1u];
    return ends;
}

@compute @workgroup_size(LANES * TEAMS)
fn advance(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    stream(group, thread);
}

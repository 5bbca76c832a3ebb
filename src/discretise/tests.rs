use nalgebra::Complex;

use super::*;

/// Takes one step of dy/dt = y^2 from y = 1, and returns y1 and Q.
fn step_once(method: Method, h: f64) -> [f64; 2] {
    let Step { stages, weight, curvature, .. } = method.step(0.0, h);
    let (mut v, mut k) = (0.0, 1.0);
    for Stage { keep, gain, .. } in stages {
        v = keep * v + k * k;
        k += gain * v;
    }
    [1.0 + weight * (k - 1.0), curvature[0] * v + curvature[1] * (k - 1.0)]
}

#[test]
fn each_method_has_its_order_on_a_nonlinear_equation() {
    for (method, order) in [
        (Method::Legendre(3), 2.0),
        (Method::Legendre(10), 2.0),
        (Method::Legendre(100), 2.0),
        (Method::CarpenterKennedy, 4.0),
    ] {
        let error = |h: f64| (step_once(method, h)[0] - 1.0 / (1.0 - h)).abs();
        let local_order = (error(0.01) / error(0.005)).log2();
        assert!((local_order - 1.0 - order).abs() < 0.1, "{method:?}: {local_order}");
        // The exact solution has y'' / 2 = 1 at the start.
        assert!((step_once(method, 1e-3)[1] / 1e-6 - 1.0).abs() < 0.01, "{method:?}");
    }
}

#[test]
fn each_method_is_stable_up_to_its_limit_and_not_far_beyond() {
    for method in
        [3, 4, 7, 30, 600].map(Method::Legendre).into_iter().chain([Method::CarpenterKennedy])
    {
        let size =
            |share: f64| method.amplification(Complex::from(-share * method.real_limit())).re.abs();
        assert!((0..=1000).all(|it| size(f64::from(it) / 1000.0) < 1.0 + 1e-9), "{method:?}");
        assert!(!(0.0..=1.0).contains(&size(1.5)), "{method:?}");
    }
}

#[test]
fn the_stabilised_family_takes_the_fewest_stages_that_suffice() {
    for stiffness in [5.1, 8.9, 9.1, 100.0, 5049.0] {
        let Method::Legendre(stages) = Family::Stabilised.method(stiffness) else { panic!() };
        assert!(Method::Legendre(stages).real_limit() >= stiffness);
        assert!(Method::Legendre(stages - 1).real_limit() < stiffness);
    }
}

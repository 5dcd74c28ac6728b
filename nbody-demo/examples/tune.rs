//! t
use nbody_demo::{*,passes::*};
fn cpu()->f64{ std::thread::yield_now(); std::fs::read_to_string("/proc/thread-self/schedstat").unwrap().split(' ').next().unwrap().parse::<f64>().unwrap()*1e-9 }
fn main(){ scheduler::Pool::new(1).unwrap().install(||{
 let a:Vec<String>=std::env::args().collect(); let n:usize=a[2].parse().unwrap(); let sc:Scene=a[1].parse().unwrap();
 let b=sc.bodies(n,1); let m:Vec<_>=b.iter().map(|b|Mass(b.mass)).collect(); let p:Vec<_>=b.iter().map(|b|Position3D(b.position.map(|x|x as f32))).collect();
 let s=sc.settings();
 if a.len()==3 { for k in Kernel::supported().skip(1){ let mut sim=Simulation::new(&b,&Settings{integrator:Integrator::Euler,..s},20,k).unwrap(); let r=(1e9/(n*n) as f64).ceil() as usize; let t=cpu(); for _ in 0..r {sim.step().unwrap();} let t=cpu()-t; println!("{} {:.3}s {:.2}e9/s",k.name(),t/r as f64,(r*n*n) as f64/t/1e9);} return }
 let rows:Vec<usize>=(0..n).step_by(n/1000).collect();
 let mut pp:Vec<_>=p.iter().map(|p|Position3D(p.0)).collect(); pp.truncate(n);
 let cache=format!("/tmp/phys-ex-{sc}-{n}"); let ex:Vec<[f64;3]>=if let Ok(t)=std::fs::read_to_string(&cache){serde_json::from_str(&t).unwrap()}else{rows.iter().map(|&i|{let mut t=[0f64;3]; let e=(s.softening*s.softening) as f32; let o=p[i].0; for (c,mm) in p.chunks(1024).zip(m.chunks(1024)){let mut u=[0f32;3]; for (q,m) in c.iter().zip(mm){let d=[q.0[0]-o[0],q.0[1]-o[1],q.0[2]-o[2]]; let r=d[0]*d[0]+d[1]*d[1]+d[2]*d[2]+e; let w=m.0 as f32/(r*r.sqrt()); for k in 0..3{u[k]+=w*d[k]}} for k in 0..3{t[k]+=u[k] as f64}} t}).collect()}; std::fs::write(&cache,serde_json::to_string(&ex).unwrap()).unwrap();
 for th in &a[3..]{ let mut f=Forces::<f32>::new(Kernel::fastest(),&m,&Settings{method:Method::Tree,theta:th.parse().unwrap(),..s});
  let t=cpu(); f.prepare::<Ours>(&p,&m); let t=cpu()-t;
  let mut e:Vec<f64>=rows.iter().zip(&ex).map(|(&i,x)|{let mut o=[[0.;3]]; f.accelerate(i,&p[i..=i],&mut o); ((0..3).map(|k|(o[0][k] as f64-x[k]).powi(2)).sum::<f64>()/x.iter().map(|x|x*x).sum::<f64>()).sqrt()}).collect(); e.sort_by(f64::total_cmp);
  println!("theta {th} {t:.3}s med {:.2e} p99 {:.2e} max {:.2e}",e[e.len()/2],e[e.len()*99/100],e[e.len()-1]); }
})}

//! What happens in a frame. It depends on the world and the players' inputs, and on nothing else.

use ecs::prelude::*;
use scheduler::prelude::*;
use serde::{Deserialize, Serialize};

use crate::routes::{self, Routes, SIDE};
use crate::state::*;

/// In milliseconds. They differ, so some frames have two steps.
const FRAME: u32 = 20;
const STEP: u32 = 16;
/// In steps.
const ORDER_DELAY: u32 = 10;
const DEPLOYMENT: u32 = 8;
const RELOAD: u32 = 24;
/// In squares, and in squares a step.
const RANGE: f32 = 60.0;
const TANK_SPEED: f32 = 0.15;
const SHELL_SPEED: f32 = 3.0;

/// What one player does in one frame. It has no `Option`, since ggrs needs all inputs to serialise to one size.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    gives_order: bool,
    go_to: Square,
    reinforcements: u8,
}

impl Input {
    /// Stands in for a player.
    pub(crate) fn scripted(frame: u32, team: u32) -> Self {
        let [a, b, c, d] = (2 * frame + team).wrapping_mul(0x9E37_79B9).to_be_bytes();
        Self {
            gives_order: a < 8,
            go_to: if a < 8 { (b % SIDE, c % SIDE) } else { (0, 0) },
            reinforcements: if a > 220 { d % 16 } else { 0 },
        }
    }
}

pub(crate) struct Game {
    pub(crate) world: World,
    frame: Schedule,
}

impl Game {
    pub(crate) fn new(tanks: u32) -> Self {
        let mut world = World::new();
        world.add_resource(State::new(Battle::Deploying));
        world.add_resource(Clock::default());
        world.add_resource(Roster::default());
        world.add_resource(Armies([(); 2].map(|()| Army {
            goal: (SIDE / 2, SIDE / 2),
            order: None,
            tanks_built: 0,
            tanks_wanted: tanks / 2,
        })));
        Self::of(world)
    }

    /// Adds what a save does not hold: observers, caches and systems.
    pub(crate) fn of(mut world: World) -> Self {
        world.observe(enlist).observe(strike_off);
        world.add_resource(Routes::default());

        let (mut step, mut frame) = (Schedule::new(), Schedule::new());
        for plugin in [command, movement, combat] {
            plugin(&mut step);
        }
        frame.add_schedule_while(|clock: Res<Clock>| clock.lag >= STEP, step);
        Self { world, frame }
    }

    pub(crate) fn advance(&mut self, inputs: [Input; 2]) {
        let (mut clock, mut armies) = self.world.split::<(ResMut<Clock>, ResMut<Armies>)>();
        clock.lag += FRAME;
        for (army, input) in armies.0.iter_mut().zip(inputs) {
            army.tanks_wanted += u32::from(input.reinforcements);
            let order = (input.gives_order).then_some((input.go_to, clock.step + ORDER_DELAY));
            army.order = order.or(army.order);
        }
        // A game waits for the screen between frames, and the workers fall asleep. This wakes them
        // during the first serial systems, and keeps them up from one parallel loop to the next.
        scheduler::keep_awake(|| self.frame.run(&mut self.world));
    }

    /// Covers every listed value and link, and is the same on every platform.
    pub(crate) fn checksum(&self) -> u64 {
        let checksum = schema().checksum(&self.world);
        checksum.expect("the schema lists every type").to_u64()
    }
}

fn command(step: &mut Schedule) {
    step.phase("orders").add_system(tick).add_system(build);
}

fn movement(step: &mut Schedule) {
    step.phase("orders").add_system(routes::plan.after(tick));
    (step.phase("moves").add_system(drive)).add_exclusive(|world| world.propagate(place));
}

fn combat(step: &mut Schedule) {
    let mut fighting = Schedule::new();
    (fighting.add_system(fly).add_system(fire))
        .add_system(hurt)
        .add_system(wreck);
    step.on_enter(Battle::Fighting, Schedule::of(stagger))
        .add_schedule_in(Battle::Fighting, fighting);
}

fn enlist(on: On<Adding<Tank>>, tanks: View<&Tank>, mut roster: ResMut<Roster>) {
    let tank = tanks.get(on.entity()).expect("it has arrived");
    roster.0[tank.team].insert(tank.number, on.entity());
}

fn strike_off(on: On<Removing<Tank>>, tanks: View<&Tank>, mut roster: ResMut<Roster>) {
    let tank = tanks.get(on.entity()).expect("it is still whole");
    roster.0[tank.team].remove(&tank.number);
}

fn tick(mut clock: ResMut<Clock>, mut armies: ResMut<Armies>, mut battle: ResMut<State<Battle>>) {
    clock.lag -= STEP;
    clock.step += 1;
    if clock.step == DEPLOYMENT {
        battle.set(Battle::Fighting);
    }
    for army in &mut armies.0 {
        if let Some((goal, _)) = army.order.take_if(|order| order.1 <= clock.step) {
            army.goal = goal;
        }
    }
}

fn build(mut armies: ResMut<Armies>, spawner: Spawner, commands: &mut Commands) {
    for (team, army) in armies.0.iter_mut().enumerate() {
        for number in army.tanks_built..army.tanks_wanted {
            let (column, row) = ((number % 5) as u8, (number / 5 % u32::from(SIDE)) as u8);
            let at = routes::middle(([19, 73][team] + column, row));
            let placed = |offset| Placed {
                offset: Offset(offset),
                position: Position(at),
            };
            let tank = spawner.spawn(
                commands,
                placed(at).and((Tank { team, number }, Health(100))),
            );
            let turret = placed(Point { x: 0.2, y: 0.0 }).and((Turret { reload: RELOAD },));
            spawner.spawn_child(commands, tank, turret);
        }
        army.tanks_built = army.tanks_wanted;
    }
}

fn drive(mut tanks: View<(&Tank, &mut Offset)>, armies: Res<Armies>, routes: Res<Routes>) {
    let routes = armies.0.each_ref().map(|army| &routes.found[&army.goal]);
    tanks.par_for_each(0, |(tank, Offset(at))| {
        at.approach(routes[tank.team].waypoint(*at), TANK_SPEED);
    });
}

fn place(parent: Option<&Position>, Offset(offset): &Offset) -> Position {
    let Point { x, y } = parent.map_or(Point::default(), |it| it.0);
    let (x, y) = (x + offset.x, y + offset.y);
    Position(Point { x, y })
}

/// So that the turrets do not all fire in the same step.
fn stagger(turrets: View<&mut Turret>) {
    for (turret, number) in turrets.into_iter().zip(0..) {
        turret.reload = number % RELOAD;
    }
}

/// Writes the positions of shells while it reads those of tanks.
fn fly(
    mut shells: View<(Entity, &mut Shell, &mut Position)>,
    tanks: View<&Position, Without<Shell>>,
    mut damage: EventWriter<Damage>,
    commands: &mut Commands,
) {
    shells.par_record(0, commands, |(entity, shell, Position(at)), commands| {
        shell.aim = tanks.get(shell.target).map_or(shell.aim, |it| it.0);
        at.approach(shell.aim, SHELL_SPEED);
        if at.distance(shell.aim) < 0.5 {
            commands.despawn(entity);
        }
    });
    damage.par_extend(shells.par_iter().filter_map(|(_, shell, Position(at))| {
        let (tank, amount) = (shell.target, 15);
        (at.distance(shell.aim) < 0.5).then_some(Damage { tank, amount })
    }));
}

#[derive(SystemParam)]
struct Sights<'a> {
    tanks: View<'a, (&'static Tank, &'static Position)>,
    tree: Links<'a, ChildOf>,
    roster: Res<'a, Roster>,
}

impl Sights<'_> {
    /// A turret picks the enemy whose number comes next after that of its own tank.
    fn aim(&self, turret: Entity) -> Option<Shell> {
        let (own, _) = self.tanks.get(self.tree.target(turret)?)?;
        let enemies = &self.roster.0[1 - own.team];
        let (_, &target) = enemies.range(own.number..).chain(enemies).next()?;
        let (_, &Position(aim)) = self.tanks.get(target)?;
        Some(Shell { target, aim })
    }
}

fn fire(
    mut turrets: View<(Entity, &mut Turret, &Position)>,
    sights: Sights,
    commands: &mut Commands,
) {
    turrets.par_record(0, commands, |(entity, turret, &Position(at)), commands| {
        turret.reload = turret.reload.saturating_sub(1);
        if turret.reload == 0
            && let Some(shell) = sights.aim(entity).filter(|it| at.distance(it.aim) < RANGE)
        {
            commands.spawn((shell, Position(at)));
            turret.reload = RELOAD;
        }
    });
}

fn hurt(mut damage: EventReader<Damage>, mut healths: View<&mut Health>) {
    for &Damage { tank, amount } in damage.read() {
        if let Some(Health(health)) = healths.get_mut(tank) {
            *health = health.saturating_sub(amount);
        }
    }
}

/// Looks only at the tanks that were hit. A turret goes with its tank.
fn wreck(mut healths: Changed<Health>, commands: &mut Commands) {
    for (tank, _) in healths.iter().filter(|(_, health)| health.0 == 0) {
        commands.despawn(tank);
    }
}

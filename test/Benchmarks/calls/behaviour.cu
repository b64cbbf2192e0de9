// Game agents driven by shared behaviour trees, one for guards and one for gatherers. The leaves
// hold pointers to members of Agent. Integer arithmetic throughout.
// -DBY_HAND: tagged nodes, with enums in place of the member pointers and a bounded tree depth.
#include "bench.h"

enum class EStatus { Failure, Success, Running };

struct Agent {
  int X, Y, EnemyX, EnemyY, Health, Hunger, Ammo, Cargo, Score;
  uint32_t Seed;

  __device__ int Roll(int Sides) { return (Seed = mix(Seed + 1)) % Sides; }
  __device__ int EnemyRange() const { return abs(EnemyX - X) + abs(EnemyY - Y); }
  __device__ EStatus MoveTo(int ToX, int ToY) {
    X += (ToX > X) - (ToX < X);
    Y += (ToY > Y) - (ToY < Y);
    return X == ToX && Y == ToY ? EStatus::Success : EStatus::Running;
  }
  __device__ void SpawnEnemy() {
    EnemyX = Roll(33) - 16;
    EnemyY = Roll(33) - 16;
  }
  __device__ void Sense() {
    ++Hunger;
    EnemyX += Roll(3) - 1;
    EnemyY += Roll(3) - 1;
    if (EnemyRange() < 5)
      Health -= 4;
  }

  __device__ bool IsHurt(int Limit) const { return Health < Limit; }
  __device__ bool IsHungry(int Limit) const { return Hunger > Limit; }
  __device__ bool SeesEnemy(int Range) const { return EnemyRange() <= Range; }
  __device__ bool IsLoaded(int Limit) const { return Cargo >= Limit; }

  __device__ EStatus GoHome() { return MoveTo(0, 0); }
  __device__ EStatus Chase() {
    return EnemyRange() < 4 ? EStatus::Success : MoveTo(EnemyX, EnemyY);
  }
  __device__ EStatus Rest() {
    Health += 20;
    Ammo = 6;
    Score += Cargo;
    Cargo = 0;
    return EStatus::Success;
  }
  __device__ EStatus Eat() {
    Hunger = Roll(5);
    Health += 2;
    return EStatus::Success;
  }
  __device__ EStatus Shoot() {
    if (Ammo == 0)
      return EStatus::Failure;
    --Ammo;
    if (Roll(3) != 0)
      return EStatus::Running;
    Score += 10;
    SpawnEnemy();
    return EStatus::Success;
  }
  __device__ EStatus Forage() {
    X += Roll(5) - 2;
    Y += Roll(5) - 2;
    Cargo += Roll(2);
    return EStatus::Running;
  }
};

#ifndef BY_HAND
struct Node {
  __device__ virtual ~Node() {}
  __device__ virtual EStatus Tick(Agent &Self) const = 0;
};
struct Condition : Node {
  bool (Agent::*Test)(int) const;
  int Argument;
  __device__ Condition(bool (Agent::*InTest)(int) const, int InArgument)
      : Test(InTest), Argument(InArgument) {}
  __device__ EStatus Tick(Agent &Self) const override {
    return (Self.*Test)(Argument) ? EStatus::Success : EStatus::Failure;
  }
};
struct Action : Node {
  EStatus (Agent::*Run)();
  __device__ explicit Action(EStatus (Agent::*InRun)()) : Run(InRun) {}
  __device__ EStatus Tick(Agent &Self) const override { return (Self.*Run)(); }
};
struct Composite : Node {
  const Node *Children[4];
  int Count;
  template <class... T> __device__ Composite(T *...In) : Children{In...}, Count(sizeof...(In)) {}
};
struct Sequence : Composite {
  using Composite::Composite;
  __device__ EStatus Tick(Agent &Self) const override;
};
struct Selector : Composite {
  using Composite::Composite;
  __device__ EStatus Tick(Agent &Self) const override;
};
__device__ EStatus Sequence::Tick(Agent &Self) const {
  for (int I = 0; I < Count; ++I)
    if (EStatus Result = Children[I]->Tick(Self); Result != EStatus::Success)
      return Result;
  return EStatus::Success;
}
__device__ EStatus Selector::Tick(Agent &Self) const {
  for (int I = 0; I < Count; ++I)
    if (EStatus Result = Children[I]->Tick(Self); Result != EStatus::Failure)
      return Result;
  return EStatus::Failure;
}
#define IF(Name, Argument) new Condition(&Agent::Name, Argument)
#define DO(Name) new Action(&Agent::Name)
#define ALL(...) new Sequence(__VA_ARGS__)
#define ANY(...) new Selector(__VA_ARGS__)
#else
enum class EKind {
  Sequence,
  Selector,
  IsHurt,
  IsHungry,
  SeesEnemy,
  IsLoaded,
  GoHome,
  Chase,
  Rest,
  Eat,
  Shoot,
  Forage
};
struct Node {
  EKind Kind;
  int Argument; // The child count, for a composite.
  const Node *Children[4];

  template <int Depth = 3> __device__ EStatus Tick(Agent &Self) const {
    if constexpr (Depth > 0)
      if (Kind <= EKind::Selector) {
        const EStatus GoOn = Kind == EKind::Sequence ? EStatus::Success : EStatus::Failure;
        for (int I = 0; I < Argument; ++I)
          if (EStatus Result = Children[I]->Tick<Depth - 1>(Self); Result != GoOn)
            return Result;
        return GoOn;
      }
    switch (Kind) {
    case EKind::IsHurt:
      return EStatus(Self.IsHurt(Argument));
    case EKind::IsHungry:
      return EStatus(Self.IsHungry(Argument));
    case EKind::SeesEnemy:
      return EStatus(Self.SeesEnemy(Argument));
    case EKind::IsLoaded:
      return EStatus(Self.IsLoaded(Argument));
    case EKind::GoHome:
      return Self.GoHome();
    case EKind::Chase:
      return Self.Chase();
    case EKind::Rest:
      return Self.Rest();
    case EKind::Eat:
      return Self.Eat();
    case EKind::Shoot:
      return Self.Shoot();
    default:
      return Self.Forage();
    }
  }
};
template <class... T> __device__ Node *Branch(EKind Kind, T *...In) {
  return new Node{Kind, sizeof...(In), {In...}};
}
#define IF(Name, Argument)                                                                         \
  new Node {                                                                                       \
    EKind::Name, Argument, {}                                                                      \
  }
#define DO(Name)                                                                                   \
  new Node {                                                                                       \
    EKind::Name, 0, {}                                                                             \
  }
#define ALL(...) Branch(EKind::Sequence, __VA_ARGS__)
#define ANY(...) Branch(EKind::Selector, __VA_ARGS__)
#endif

__global__ void BuildTrees(const Node **Trees) {
  Node *Retreat = ALL(DO(GoHome), DO(Rest));
  Node *Lunch = ALL(IF(IsHungry, 20), DO(Eat));
  Trees[0] = ANY(ALL(IF(IsHurt, 40), Retreat),
                 ALL(IF(SeesEnemy, 14), DO(Chase), ANY(DO(Shoot), DO(GoHome))), Lunch, DO(Forage));
  Trees[1] =
      ANY(ALL(ANY(IF(IsHurt, 60), IF(SeesEnemy, 6), IF(IsLoaded, 5)), Retreat), Lunch, DO(Forage));
}

__global__ void Simulate(const Node *const *Trees, int Ticks, int *Results) {
  const int Id = blockIdx.x * blockDim.x + threadIdx.x;
  Agent Self{};
  Self.Seed = mix(Id);
  Self.Health = 50 + Self.Roll(50);
  Self.Ammo = 6;
  Self.SpawnEnemy();
  const Node *Brain = Trees[Id / 64 % 2];
  int Busy = 0;
  for (int T = 0; T < Ticks; ++T) {
    Self.Sense();
    Busy += Brain->Tick(Self) == EStatus::Running;
  }
  Results[Id] = 4 * Self.Score + Self.Health + Self.Cargo + Busy;
}

int main() {
  const int NumAgents = 1 << 18;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  const Node **Trees = deviceArray<const Node *>(2);
  BuildTrees<<<1, 1>>>(Trees);
  int *Results = deviceArray<int>(NumAgents);
  report("behaviour", Results, NumAgents,
         [&] { Simulate<<<NumAgents / 128, 128>>>(Trees, 48, Results); });
}

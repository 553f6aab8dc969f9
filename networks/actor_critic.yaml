title: An actor and a critic learn a maze from reward alone
about: |
  A rat turns left or right twice, and finds 0, 5, 2 or 0 pellets. The critic learns what each place
  is worth. Its prediction error, like dopamine, is the third factor in the actor's Hebbian rule.
  Look at the policy: the best way is left at the entrance and then right, and the first turn is
  learned although it is never rewarded itself. Move the food with --set left_left=9 and so on.
source: Dayan and Abbott (2001), Theoretical Neuroscience, chapter 9; the error is their equation 9.10

#        3   4   5   6      the ends, with food
#          1       2
#              0            the entrance; a turn leads from place i to 2i + 1 (left) or 2i + 2 (right)
dt: 1 s                                           # one turn
parameters: {eps_critic: 0.2, eps_actor: 0.05, beta: 1, trials: 400, tests: 1000,
  left_left: 0, left_right: 5, right_left: 2, right_right: 0}

groups:
  place:
    size: 7
    equations: |
      position : 1
      turn : 1
      u = int(i == position) : 1
      u_next = int(i == 2 * position + 1 + turn) : 1
      food : 1 (constant)
    initial: {food: [0, 0, 0, left_left, left_right, right_left, right_right]}
    every_step: position = 2 * position + 1 + turn
  actor:                                          # left and right
    size: 2
    equations: |
      m : 1
      p = exp(beta * (m - max(m))) / sum(exp(beta * (m - max(m)))) : 1
      noise = -log(-log(rand())) : 1 (constant over dt)
      bid = beta * m + noise : 1                  # with this noise, a bid wins with probability p
      chosen = int(bid == max(bid)) : 1
      dopamine : 1
  critic:
    size: 1
    equations: |
      r : 1
      v : 1
      v_next : 1
      delta = r + v_next - v : 1

synapses:
  value:
    from: place
    to: critic
    equations: |
      w : 1 (learned)
      v_post = w * u_pre : 1 (summed)
      v_next_post = w * u_next_pre : 1 (summed)
      r_post = food_pre * u_next_pre : 1 (summed)
    every_step: w += eps_critic * delta_post * u_pre
  policy:
    from: place
    to: actor
    equations: |
      w : 1 (learned)
      m_post = w * u_pre : 1 (summed)
    every_step: w += eps_actor * dopamine_post * (chosen_post - p_post) * u_pre     # three factors
  broadcast: {from: critic, to: actor, equations: "dopamine_post = delta_pre : 1 (summed)"}
  legs: {from: actor, to: place, equations: "turn_post = i * chosen_pre : 1 (summed)"}

protocol:
  train:
    trials: trials
    trial: [run: 2 s]
    record: {trace: [critic.r], final: [value.w, policy.w]}
  test:
    trials: tests
    learn: false
    trial: [run: 2 s]
    record: {trace: [critic.r]}
    measures:
      reward: {value: "mean(sum(critic.r, time))", about: Pellets in a trial after learning.}
      best_share:
        value: mean(sum(critic.r, time) == max(state(place.food)))
        about: The share of trials that end at the most food.
      values:
        value: first(value.w, source, 3)
        about: The critic's values of the entrance, the left junction and the right junction.

figures:
  learning:
    stage: train
    panels:
      - title: The actor's policy
        curve:
          entrance: 1 / (1 + exp(beta * diff(at(policy.w, source, 0), target)))
          left junction: 1 / (1 + exp(beta * diff(at(policy.w, source, 1), target)))
          right junction: 1 / (1 + exp(beta * diff(at(policy.w, source, 2), target)))
        y_label: probability of turning left
        y_range: [0, 1]
      - title: The critic's values
        curve:
          entrance: at(value.w, source, 0)
          left junction: at(value.w, source, 1)
          right junction: at(value.w, source, 2)
        y_label: pellets expected
      - title: Reward
        curve: sum(critic.r, time)
        smooth: 20
        reference: {best: max(state(place.food)), chance: sum(state(place.food)) / 4}
        y_label: pellets in a trial

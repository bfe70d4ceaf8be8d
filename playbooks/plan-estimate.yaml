# yaml-language-server: $schema=playbook.schema.json
id: plan-estimate
title: Estimate only
summary: Shows the plan that PostgreSQL would use, without running the statement.

steps:
  - id: estimate
    question: What does the planner intend?
    why: An estimate is safe to ask for, however long the statement would take.
    probe: plan-estimate
    howToRead: >-
      The bars are the planner's costs, not times. They are only as good as its row estimates, which nothing here
      can check.

rules:
  - advice: estimate

conclusion: Not run, so not timed

# Snakemake reads this by itself. A job that was killed is simply run again.
rerun-incomplete: true
# The default scheduler solves an optimisation problem for each job, which these few kinds of job do not need.
scheduler: greedy

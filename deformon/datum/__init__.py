"""Choose the datum of a campaign, judge whether the data settle it, and put every epoch into it.

In the order of the work: `defect` and `definition` say what is open. `solution` compares any two
epochs, by `stable_points` and `ambiguity`. `choice` settles one datum for all epochs, and
`placement` and `changes` give the displacements in it. `epochwise` finds the epochs whose own
datum is in doubt.
"""

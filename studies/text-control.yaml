# RAVDESS's actors say the same two sentences in every emotion, so text alone must score chance. Needs RAVDESS.
title: Text alone, against chance
study: fusion
task: ravdess
text: FacebookAI/roberta-base

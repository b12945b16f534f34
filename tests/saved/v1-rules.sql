CASE
  WHEN "bill_length_mm" <= 40.85 THEN 'Adelie'
  WHEN "bill_length_mm" > 44.7 AND "island" = 'Dream' THEN 'Chinstrap'
  WHEN "bill_length_mm" <= 43.35 AND "bill_depth_mm" > 17.45 THEN 'Adelie'
  WHEN "island" = 'Torgersen' THEN 'Adelie'
  WHEN "body_mass_g" <= 4320 AND "island" = 'Dream' THEN 'Chinstrap'
  WHEN "flipper_length_mm" <= 202.5 THEN 'Adelie'
  ELSE 'Gentoo'
END

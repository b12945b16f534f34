CASE
  WHEN "body_mass_g" < 2900 THEN 'female'
  WHEN "body_mass_g" <= 3712 AND "bill_length_mm" <= 38.95 THEN 'female'
  WHEN "bill_depth_mm" <= 14.85 THEN 'female'
  WHEN "body_mass_g" <= 5025 AND "bill_depth_mm" <= 17.8 THEN 'female'
  ELSE 'male'
END
